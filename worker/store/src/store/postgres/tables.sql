-- The schema, and a table for each space. $SCHEMA and $SPACES are filled in first.

-- Several hosts may run `memory init` at once.
SELECT pg_advisory_xact_lock(hashtextextended('waybill memory init', 0));
SET LOCAL search_path = "$SCHEMA", pg_temp;

DO $$
DECLARE
  home constant regnamespace := to_regnamespace('"$SCHEMA"');
  space text;
BEGIN
  IF home IS NULL THEN
    CREATE SCHEMA "$SCHEMA";
  ELSIF EXISTS (SELECT FROM pg_class WHERE relnamespace = home)
    AND NOT EXISTS (SELECT FROM pg_proc WHERE pronamespace = home AND proname = 'commit_batch')
  THEN
    RAISE 'the schema $SCHEMA holds another program''s tables; choose a new one with ?schema=NAME';
  END IF;
  FOREACH space IN ARRAY '{$SPACES}'::text[] LOOP
    CONTINUE WHEN to_regclass(format('"$SCHEMA".%I', space)) IS NOT NULL;
    EXECUTE format('CREATE TABLE %I (key bytea PRIMARY KEY, value bytea NOT NULL)', space);
    -- Statistics are samples of rows, which no erasure would reach.
    EXECUTE format('ALTER TABLE %I ALTER key SET STATISTICS 0, ALTER value SET STATISTICS 0', space);
    -- Pages of the audit log are compressed already.
    IF space = 'audit' THEN
      ALTER TABLE audit ALTER value SET STORAGE EXTERNAL;
    END IF;
  END LOOP;
END $$;
