//! Shared facts, a priority queue and an audit log on SQLite and Redis.
