-- What analysts read. docs/stores.md describes each column, so add columns and change none.

-- PostgreSQL's text can hold no NUL and no half of a surrogate pair, and one such escape in one
-- shipper's text would fail every query. We write no whole pair as escapes.
CREATE OR REPLACE FUNCTION json_of(stored bytea) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN position('\x5c75'::bytea IN stored) = 0 THEN convert_from(stored, 'UTF8')
  ELSE regexp_replace(convert_from(stored, 'UTF8'), '(?<!\\)((?:\\\\)*)\\u(?:0000|d[89a-f]..)', '\1\\ufffd', 'gi')
END::jsonb;

CREATE OR REPLACE FUNCTION time_of(milliseconds jsonb) RETURNS timestamptz
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN to_timestamp(milliseconds::float8 / 1000);

-- In each view, OFFSET 0 has a row parsed once, instead of once for each column.

CREATE OR REPLACE VIEW holds AS
SELECT message ->> 'id' AS hold_id,
  message #>> '{body,id}' AS id,
  nullif(message #>> '{body,account}', '') AS account,
  message #>> '{envelope,group}' AS worker_group,
  time_of(message -> 'posted_at') AS opened_at,
  (message -> 'priority')::bigint AS priority,
  (message #>> '{body,risk}')::bigint AS risk,
  ARRAY(SELECT issue ->> 'code' FROM jsonb_array_elements(message #> '{body,issues}') AS issue) AS issue_codes,
  message #> '{body,issues}' AS issues,
  message #> '{body,posts}' AS posts,
  message #> '{body,consignment}' AS consignment
FROM (SELECT json_of(value) AS message FROM messages OFFSET 0) AS stored
WHERE message ->> 'queue' = 'review' AND jsonb_typeof(message -> 'envelope') = 'object';

CREATE OR REPLACE VIEW verdicts AS
SELECT fact #>> '{fields,id}' AS id,
  nullif(fact #>> '{fields,account}', '') AS account,
  fact #>> '{fields,decision}' AS decision,
  fact #>> '{fields,reviewer}' AS reviewer,
  fact #>> '{fields,note}' AS note,
  ARRAY(SELECT jsonb_path_query(fact, '$.fields.issues[*][0]') #>> '{}') AS issue_codes,
  fact #> '{fields,codes}' AS codes,
  fact #> '{fields,corrections}' AS corrections,
  time_of(fact -> 'expires_at') AS expires_at
FROM (
  SELECT json_of(value) AS fact FROM facts WHERE key >= 'verdict\000' AND key < 'verdict\001' OFFSET 0
) AS stored
WHERE coalesce(time_of(fact -> 'expires_at') > now(), true);

-- A key is the id, the account and the group, each ended by a NUL. A value is JSON, or else a
-- byte for the status and six for the time (standing/packed.rs).
CREATE OR REPLACE VIEW outcomes AS
SELECT convert_from(substr(key, 1, id_end - 1), 'UTF8') AS id,
  nullif(convert_from(substr(rest, 1, account_end - 1), 'UTF8'), '') AS account,
  convert_from(btrim(substr(rest, account_end), '\x00'), 'UTF8') AS worker_group,
  outcome ->> 'status' AS status,
  time_of(outcome -> 'at') AS published_at,
  outcome ->> 'hold' AS hold_id,
  outcome ? 'rejected' AS rejected,
  outcome ? 'due' AS resubmitting
FROM consignments,
  LATERAL (SELECT position('\x00'::bytea IN key) AS id_end) AS first_part,
  LATERAL (SELECT substr(key, id_end + 1) AS rest) AS other_parts,
  LATERAL (SELECT position('\x00'::bytea IN rest) AS account_end) AS second_part,
  LATERAL (
    SELECT CASE WHEN get_byte(value, 0) = ascii('{') THEN json_of(value) ELSE jsonb_build_object(
      'status', (ARRAY['complete', 'partial', 'needs_review'])[get_byte(value, 0) + 1],
      'at', ('x' || encode(substr(value, 2, 6), 'hex'))::bit(48)::bigint
    ) END AS outcome OFFSET 0
  ) AS stored;
