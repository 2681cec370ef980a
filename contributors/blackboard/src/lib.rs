//! A blackboard on which contributors improve each other's facts until nothing changes.
