SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA _backfill;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE _backfill.grids (
    root regclass NOT NULL,
    grid text NOT NULL
);
CREATE TABLE _backfill.migrations (
    version integer NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE _backfill.plans (
    run integer NOT NULL,
    step integer NOT NULL,
    ordinal integer NOT NULL,
    label text NOT NULL,
    key text,
    lo numeric,
    hi numeric,
    partial boolean NOT NULL,
    blocked_by text
);
CREATE TABLE _backfill.receipts (
    run integer NOT NULL,
    step integer NOT NULL,
    ordinal integer NOT NULL,
    root regclass NOT NULL,
    label text NOT NULL,
    key text,
    lo numeric,
    hi numeric,
    outcome text NOT NULL,
    token bigint,
    published bigint,
    rows bigint DEFAULT 0 NOT NULL,
    added bigint DEFAULT 0 NOT NULL,
    changed bigint DEFAULT 0 NOT NULL,
    removed bigint DEFAULT 0 NOT NULL,
    repeats bigint DEFAULT 0 NOT NULL,
    dropped bigint DEFAULT 0 NOT NULL,
    moved_lo numeric,
    moved_hi numeric,
    strategy text,
    reason text,
    warnings jsonb,
    code text,
    message text,
    detail text,
    undo jsonb,
    previous jsonb,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL
);
CREATE TABLE _backfill.runs (
    run integer NOT NULL,
    load_id text NOT NULL,
    run_id text NOT NULL,
    kind text NOT NULL,
    subject text NOT NULL,
    input jsonb,
    as_of timestamp with time zone NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    closed_at timestamp with time zone,
    status text DEFAULT 'running'::text NOT NULL,
    failure jsonb
);
ALTER TABLE _backfill.runs ALTER COLUMN run ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME _backfill.runs_run_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE _backfill.steps (
    run integer NOT NULL,
    step integer NOT NULL,
    pipeline text,
    target regclass NOT NULL,
    root regclass NOT NULL,
    table_name text NOT NULL,
    grid jsonb NOT NULL,
    fingerprint text,
    total integer NOT NULL,
    catch_up boolean NOT NULL,
    warnings jsonb NOT NULL,
    undo_for interval NOT NULL,
    pruned boolean DEFAULT false NOT NULL,
    notified integer
);
CREATE TABLE _backfill.suppliers (
    root regclass NOT NULL,
    pipeline text NOT NULL,
    key_hash bytea NOT NULL,
    label text NOT NULL
);
CREATE SEQUENCE _backfill.tokens
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE _backfill.undo_10_0 (
    ordinal integer NOT NULL,
    entry text NOT NULL,
    data text[] NOT NULL
);
ALTER TABLE ONLY _backfill.undo_10_0 REPLICA IDENTITY FULL;
CREATE TABLE _backfill.undo_11_0 (
    ordinal integer NOT NULL,
    entry text NOT NULL,
    data text[] NOT NULL
);
ALTER TABLE ONLY _backfill.undo_11_0 REPLICA IDENTITY FULL;
CREATE TABLE _backfill.undo_11_1 (
    ordinal integer NOT NULL,
    entry text NOT NULL,
    data text[] NOT NULL
);
ALTER TABLE ONLY _backfill.undo_11_1 REPLICA IDENTITY FULL;
CREATE TABLE _backfill.undo_12_0 (
    ordinal integer NOT NULL,
    entry text NOT NULL,
    data text[] NOT NULL
);
ALTER TABLE ONLY _backfill.undo_12_0 REPLICA IDENTITY FULL;
CREATE TABLE _backfill.undo_13_0 (
    ordinal integer NOT NULL,
    entry text NOT NULL,
    data text[] NOT NULL
);
ALTER TABLE ONLY _backfill.undo_13_0 REPLICA IDENTITY FULL;
CREATE TABLE _backfill.undo_14_0 (
    ordinal integer NOT NULL,
    entry text NOT NULL,
    data text[] NOT NULL
);
ALTER TABLE ONLY _backfill.undo_14_0 REPLICA IDENTITY FULL;
CREATE TABLE _backfill.undo_15_0 (
    ordinal integer NOT NULL,
    entry text NOT NULL,
    data text[] NOT NULL
);
ALTER TABLE ONLY _backfill.undo_15_0 REPLICA IDENTITY FULL;
CREATE TABLE _backfill.undo_16_0 (
    ordinal integer NOT NULL,
    entry text NOT NULL,
    data text[] NOT NULL
);
ALTER TABLE ONLY _backfill.undo_16_0 REPLICA IDENTITY FULL;
CREATE TABLE _backfill.undo_17_0 (
    ordinal integer NOT NULL,
    entry text NOT NULL,
    data text[] NOT NULL
);
ALTER TABLE ONLY _backfill.undo_17_0 REPLICA IDENTITY FULL;
CREATE TABLE _backfill.undo_18_0 (
    ordinal integer NOT NULL,
    entry text NOT NULL,
    data text[] NOT NULL
);
ALTER TABLE ONLY _backfill.undo_18_0 REPLICA IDENTITY FULL;
CREATE TABLE _backfill.undo_19_0 (
    ordinal integer NOT NULL,
    entry text NOT NULL,
    data text[] NOT NULL
);
ALTER TABLE ONLY _backfill.undo_19_0 REPLICA IDENTITY FULL;
CREATE TABLE _backfill.undo_1_0 (
    ordinal integer NOT NULL,
    entry text NOT NULL,
    data text[] NOT NULL
);
ALTER TABLE ONLY _backfill.undo_1_0 REPLICA IDENTITY FULL;
CREATE TABLE _backfill.undo_1_1 (
    ordinal integer NOT NULL,
    entry text NOT NULL,
    data text[] NOT NULL
);
ALTER TABLE ONLY _backfill.undo_1_1 REPLICA IDENTITY FULL;
CREATE TABLE _backfill.undo_20_0 (
    ordinal integer NOT NULL,
    entry text NOT NULL,
    data text[] NOT NULL
);
ALTER TABLE ONLY _backfill.undo_20_0 REPLICA IDENTITY FULL;
CREATE TABLE _backfill.undo_20_0_0 (
    day date NOT NULL,
    id integer NOT NULL,
    v numeric
);
CREATE TABLE _backfill.undo_20_0_1 (
    day date NOT NULL,
    id integer NOT NULL,
    v numeric
);
CREATE TABLE _backfill.undo_20_0_2 (
    day date NOT NULL,
    id integer NOT NULL,
    v numeric
);
CREATE TABLE _backfill.undo_21_0 (
    ordinal integer NOT NULL,
    entry text NOT NULL,
    data text[] NOT NULL
);
ALTER TABLE ONLY _backfill.undo_21_0 REPLICA IDENTITY FULL;
CREATE TABLE _backfill.undo_22_0 (
    ordinal integer NOT NULL,
    entry text NOT NULL,
    data text[] NOT NULL
);
ALTER TABLE ONLY _backfill.undo_22_0 REPLICA IDENTITY FULL;
CREATE TABLE _backfill.undo_23_0 (
    ordinal integer NOT NULL,
    entry text NOT NULL,
    data text[] NOT NULL
);
ALTER TABLE ONLY _backfill.undo_23_0 REPLICA IDENTITY FULL;
CREATE TABLE _backfill.undo_2_0 (
    ordinal integer NOT NULL,
    entry text NOT NULL,
    data text[] NOT NULL
);
ALTER TABLE ONLY _backfill.undo_2_0 REPLICA IDENTITY FULL;
CREATE TABLE _backfill.undo_3_0 (
    ordinal integer NOT NULL,
    entry text NOT NULL,
    data text[] NOT NULL
);
ALTER TABLE ONLY _backfill.undo_3_0 REPLICA IDENTITY FULL;
CREATE TABLE _backfill.undo_4_0 (
    ordinal integer NOT NULL,
    entry text NOT NULL,
    data text[] NOT NULL
);
ALTER TABLE ONLY _backfill.undo_4_0 REPLICA IDENTITY FULL;
CREATE TABLE _backfill.undo_5_0 (
    ordinal integer NOT NULL,
    entry text NOT NULL,
    data text[] NOT NULL
);
ALTER TABLE ONLY _backfill.undo_5_0 REPLICA IDENTITY FULL;
CREATE TABLE _backfill.undo_6_0 (
    ordinal integer NOT NULL,
    entry text NOT NULL,
    data text[] NOT NULL
);
ALTER TABLE ONLY _backfill.undo_6_0 REPLICA IDENTITY FULL;
CREATE TABLE _backfill.undo_7_0 (
    ordinal integer NOT NULL,
    entry text NOT NULL,
    data text[] NOT NULL
);
ALTER TABLE ONLY _backfill.undo_7_0 REPLICA IDENTITY FULL;
CREATE TABLE _backfill.undo_8_0 (
    ordinal integer NOT NULL,
    entry text NOT NULL,
    data text[] NOT NULL
);
ALTER TABLE ONLY _backfill.undo_8_0 REPLICA IDENTITY FULL;
CREATE TABLE _backfill.undo_9_0 (
    ordinal integer NOT NULL,
    entry text NOT NULL,
    data text[] NOT NULL
);
ALTER TABLE ONLY _backfill.undo_9_0 REPLICA IDENTITY FULL;
CREATE TABLE _backfill.windows (
    root regclass NOT NULL,
    pipeline text NOT NULL,
    label text NOT NULL,
    key text,
    lo numeric,
    hi numeric,
    run integer NOT NULL,
    token bigint,
    fingerprint text,
    version text,
    input text,
    partial boolean DEFAULT false NOT NULL,
    columns jsonb,
    rows bigint,
    failure text
);
CREATE TABLE public.appended (
    day date,
    id integer,
    v numeric
);
CREATE TABLE public.computed (
    day date,
    id integer,
    v numeric
);
CREATE TABLE public.derived (
    day date,
    id integer,
    v numeric
);
CREATE TABLE public.doubled (
    day date,
    id integer,
    v numeric
);
CREATE TABLE public.filed (
    day date,
    id integer,
    v numeric
);
CREATE TABLE public.keyless (
    day date,
    id integer,
    v numeric,
    load_id text,
    serial_no integer NOT NULL
);
ALTER TABLE public.keyless ALTER COLUMN serial_no ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.keyless_serial_no_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.logged (
    day date,
    id integer,
    v numeric
);
CREATE TABLE public.rewritten (
    day date,
    id integer,
    v numeric
);
CREATE TABLE public.src (
    day date,
    id integer,
    v numeric
);
CREATE TABLE public.supplied (
    day date,
    id integer,
    v numeric
);
CREATE TABLE public.swapped (
    day date NOT NULL,
    id integer NOT NULL,
    v numeric
)
PARTITION BY RANGE (day);
CREATE TABLE public.swapped_2025_01_01 (
    day date NOT NULL,
    id integer NOT NULL,
    v numeric
);
CREATE TABLE public.swapped_2025_01_02 (
    day date NOT NULL,
    id integer NOT NULL,
    v numeric
);
CREATE TABLE public.swapped_2025_01_03 (
    day date NOT NULL,
    id integer NOT NULL,
    v numeric
);
CREATE TABLE public.updated (
    day date,
    id integer,
    v numeric
);
CREATE TABLE public.upserted (
    day date,
    id integer,
    v numeric
);
ALTER TABLE ONLY public.swapped ATTACH PARTITION public.swapped_2025_01_01 FOR VALUES FROM ('2025-01-01') TO ('2025-01-02');
ALTER TABLE ONLY public.swapped ATTACH PARTITION public.swapped_2025_01_02 FOR VALUES FROM ('2025-01-02') TO ('2025-01-03');
ALTER TABLE ONLY public.swapped ATTACH PARTITION public.swapped_2025_01_03 FOR VALUES FROM ('2025-01-03') TO ('2025-01-04');
INSERT INTO _backfill.grids VALUES
	('public.rewritten', '["wall","UTC","day",null,{"amount":1,"unit":"day"},"0"]'),
	('public.derived', '["wall","UTC","day",null,{"amount":1,"unit":"day"},"0"]'),
	('public.logged', '["wall","UTC","day",null,{"amount":1,"unit":"day"},"0"]'),
	('public.filed', '["wall","UTC","day",null,{"amount":1,"unit":"day"},"0"]'),
	('public.computed', '["wall","UTC","day",null,{"amount":1,"unit":"day"},"0"]'),
	('public.keyless', '["wall","UTC","day",null,{"amount":1,"unit":"day"},"0"]'),
	('public.swapped', '["wall","UTC","day",null,{"amount":1,"unit":"day"},"0"]');
INSERT INTO _backfill.migrations VALUES
	(1, '2026-12-25 13:53:00.965651+00');
INSERT INTO _backfill.receipts VALUES
	(1, 0, 1, 'public.rewritten', '2025-01-02', NULL, 1735776000000, 1735862400000, 'written', 1, 2, 3, 3, 0, 0, 0, 0, NULL, NULL, 'rewrite', 'set by target.strategy', NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "window", "whole": true, "digest": "3:-4590569808346633820", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:53:01.712365+00'),
	(1, 0, 0, 'public.rewritten', '2025-01-01', NULL, 1735689600000, 1735776000000, 'written', 3, 5, 3, 3, 0, 0, 0, 0, NULL, NULL, 'rewrite', 'set by target.strategy', NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "window", "whole": true, "digest": "3:-10402644982578211795", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:53:01.850405+00'),
	(1, 0, 2, 'public.rewritten', '2025-01-03', NULL, 1735862400000, 1735948800000, 'written', 4, 6, 3, 3, 0, 0, 0, 0, NULL, NULL, 'rewrite', 'set by target.strategy', NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "window", "whole": true, "digest": "3:-21190708003171953865", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:53:01.886077+00'),
	(1, 1, 1, 'public.derived', '2025-01-02', NULL, 1735776000000, 1735862400000, 'written', 7, 10, 1, 1, 0, 0, 0, 0, NULL, NULL, 'rewrite', 'the table is not partitioned', NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": true, "digest": "1:-6706607748637068619", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:53:02.37853+00'),
	(1, 1, 2, 'public.derived', '2025-01-03', NULL, 1735862400000, 1735948800000, 'written', 8, 11, 1, 1, 0, 0, 0, 0, NULL, NULL, 'rewrite', 'the table is not partitioned', NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": true, "digest": "1:-5987433422144204152", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:53:02.392395+00'),
	(1, 1, 0, 'public.derived', '2025-01-01', NULL, 1735689600000, 1735776000000, 'written', 9, 12, 1, 1, 0, 0, 0, 0, NULL, NULL, 'rewrite', 'the table is not partitioned', NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": true, "digest": "1:1069533084026777735", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:53:02.402409+00'),
	(2, 0, 2, 'public.upserted', '2025-01-03', NULL, 1735862400000, 1735948800000, 'written', 13, 16, 3, 3, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "keys", "whole": true, "digest": "3:-21190708003171953865", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:53:06.519821+00'),
	(2, 0, 1, 'public.upserted', '2025-01-02', NULL, 1735776000000, 1735862400000, 'written', 14, 17, 3, 3, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "keys", "whole": true, "digest": "3:-4590569808346633820", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:53:06.642291+00'),
	(2, 0, 0, 'public.upserted', '2025-01-01', NULL, 1735689600000, 1735776000000, 'written', 15, 18, 3, 3, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "keys", "whole": true, "digest": "3:-10402644982578211795", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:53:06.670554+00'),
	(3, 0, 0, 'public.supplied', '2025-01-01', NULL, 1735689600000, 1735776000000, 'written', 19, 22, 3, 3, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "keys", "whole": true, "digest": "3:-10402644982578211795", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:53:12.33639+00'),
	(3, 0, 2, 'public.supplied', '2025-01-03', NULL, 1735862400000, 1735948800000, 'written', 20, 23, 3, 3, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "keys", "whole": true, "digest": "3:-21190708003171953865", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:53:12.48654+00'),
	(3, 0, 1, 'public.supplied', '2025-01-02', NULL, 1735776000000, 1735862400000, 'written', 21, 24, 3, 3, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "keys", "whole": true, "digest": "3:-4590569808346633820", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:53:12.535491+00'),
	(4, 0, 1, 'public.updated', '2025-01-02', NULL, 1735776000000, 1735862400000, 'written', 25, 28, 3, 0, 3, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "keys", "whole": true, "digest": "3:-4590569808346633820", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": false}', NULL, '2026-12-25 13:53:17.489462+00'),
	(4, 0, 0, 'public.updated', '2025-01-01', NULL, 1735689600000, 1735776000000, 'written', 26, 29, 3, 0, 3, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "keys", "whole": true, "digest": "3:-10402644982578211795", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": false}', NULL, '2026-12-25 13:53:17.538084+00'),
	(4, 0, 2, 'public.updated', '2025-01-03', NULL, 1735862400000, 1735948800000, 'written', 27, 30, 3, 0, 3, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "keys", "whole": true, "digest": "3:-21190708003171953865", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": false}', NULL, '2026-12-25 13:53:17.582279+00'),
	(5, 0, 0, 'public.appended', '2025-01-01', NULL, 1735689600000, 1735776000000, 'written', 31, 34, 3, 3, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "keys", "whole": true, "digest": "3:-10402644982578211795", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:53:23.029248+00'),
	(5, 0, 1, 'public.appended', '2025-01-02', NULL, 1735776000000, 1735862400000, 'written', 32, 35, 3, 3, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "keys", "whole": true, "digest": "3:-4590569808346633820", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:53:23.099718+00'),
	(5, 0, 2, 'public.appended', '2025-01-03', NULL, 1735862400000, 1735948800000, 'written', 33, 36, 3, 3, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "keys", "whole": true, "digest": "3:-21190708003171953865", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:53:23.141004+00'),
	(6, 0, 0, 'public.logged', '2025-01-01', NULL, 1735689600000, 1735776000000, 'written', 37, 40, 3, 3, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": true, "digest": "3:-10402644982578211795", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:53:28.355302+00'),
	(6, 0, 1, 'public.logged', '2025-01-02', NULL, 1735776000000, 1735862400000, 'written', 38, 41, 3, 3, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": true, "digest": "3:-4590569808346633820", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:53:28.452511+00'),
	(6, 0, 2, 'public.logged', '2025-01-03', NULL, 1735862400000, 1735948800000, 'written', 39, 42, 3, 3, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": true, "digest": "3:-21190708003171953865", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:53:28.460121+00'),
	(7, 0, 2, 'public.filed', '2025-01-03', NULL, 1735862400000, 1735948800000, 'written', 46, 49, 3, 3, 0, 0, 0, 0, NULL, NULL, 'rewrite', 'the table is not partitioned', NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": true, "digest": "3:-21190708003171953865", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:53:32.987153+00'),
	(7, 0, 1, 'public.filed', '2025-01-02', NULL, 1735776000000, 1735862400000, 'written', 47, 50, 3, 3, 0, 0, 0, 0, NULL, NULL, 'rewrite', 'the table is not partitioned', NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": true, "digest": "3:-4590569808346633820", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:53:33.012909+00'),
	(7, 0, 0, 'public.filed', '2025-01-01', NULL, 1735689600000, 1735776000000, 'written', 48, 51, 3, 3, 0, 0, 0, 0, NULL, NULL, 'rewrite', 'the table is not partitioned', NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": true, "digest": "3:-10402644982578211795", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:53:33.03047+00'),
	(8, 0, 0, 'public.computed', '2025-01-01', NULL, 1735689600000, 1735776000000, 'written', 52, 54, 1, 1, 0, 0, 0, 0, NULL, NULL, 'rewrite', 'the table is not partitioned', NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": true, "digest": "1:4949712715393808633", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:53:36.891142+00'),
	(8, 0, 1, 'public.computed', '2025-01-02', NULL, 1735776000000, 1735862400000, 'written', 53, 56, 1, 1, 0, 0, 0, 0, NULL, NULL, 'rewrite', 'the table is not partitioned', NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": true, "digest": "1:738814507530705578", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:53:36.923161+00'),
	(8, 0, 2, 'public.computed', '2025-01-03', NULL, 1735862400000, 1735948800000, 'written', 55, 57, 1, 1, 0, 0, 0, 0, NULL, NULL, 'rewrite', 'the table is not partitioned', NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": true, "digest": "1:5241404380868362359", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:53:36.947142+00'),
	(9, 0, 1, 'public.keyless', '2025-01-02', NULL, 1735776000000, 1735862400000, 'written', 58, 59, 3, 3, 0, 0, 0, 0, NULL, NULL, 'rewrite', 'set by target.strategy', NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": true, "digest": "3:8706863845308212428", "columns": ["day", "id", "v", "load_id", "serial_no"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:53:41.551286+00'),
	(9, 0, 0, 'public.keyless', '2025-01-01', NULL, 1735689600000, 1735776000000, 'written', 60, 62, 3, 3, 0, 0, 0, 0, NULL, NULL, 'rewrite', 'set by target.strategy', NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": true, "digest": "3:-5506245382749327584", "columns": ["day", "id", "v", "load_id", "serial_no"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:53:41.613824+00'),
	(9, 0, 2, 'public.keyless', '2025-01-03', NULL, 1735862400000, 1735948800000, 'written', 61, 63, 3, 3, 0, 0, 0, 0, NULL, NULL, 'rewrite', 'set by target.strategy', NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": true, "digest": "3:10563328440700376744", "columns": ["day", "id", "v", "load_id", "serial_no"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:53:41.641962+00'),
	(10, 0, 0, 'public.swapped', '2025-01-01', NULL, 1735689600000, 1735776000000, 'written', 65, 67, 3, 3, 0, 0, 0, 0, NULL, NULL, 'swap', 'set by target.strategy', NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "window", "whole": true, "digest": "3:-10402644982578211795", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:53:45.309451+00'),
	(10, 0, 2, 'public.swapped', '2025-01-03', NULL, 1735862400000, 1735948800000, 'written', 64, 68, 3, 3, 0, 0, 0, 0, NULL, NULL, 'swap', 'set by target.strategy', NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "window", "whole": true, "digest": "3:-21190708003171953865", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:53:45.341498+00'),
	(10, 0, 1, 'public.swapped', '2025-01-02', NULL, 1735776000000, 1735862400000, 'written', 66, 69, 3, 3, 0, 0, 0, 0, NULL, NULL, 'swap', 'set by target.strategy', NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "window", "whole": true, "digest": "3:-4590569808346633820", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:53:45.37354+00'),
	(11, 0, 1, 'public.rewritten', '2025-01-02', NULL, 1735776000000, 1735862400000, 'written', 70, 73, 4, 1, 1, 0, 0, 0, NULL, NULL, 'rewrite', 'set by target.strategy', NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "window", "whole": false, "digest": "4:3803232025731324448", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', '{"hi": 1735862400000, "lo": 1735776000000, "key": null, "run": 1, "rows": 3, "input": null, "label": "2025-01-02", "token": 1, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "rewritten", "fingerprint": "0833ae021f3c790eb02354659fd5aef0"}', '2026-12-25 13:53:48.868734+00'),
	(11, 0, 0, 'public.rewritten', '2025-01-01', NULL, 1735689600000, 1735776000000, 'written', 71, 74, 2, 0, 1, 1, 0, 0, NULL, NULL, 'rewrite', 'set by target.strategy', NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "window", "whole": false, "digest": "2:-10764474039480730441", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', '{"hi": 1735776000000, "lo": 1735689600000, "key": null, "run": 1, "rows": 3, "input": null, "label": "2025-01-01", "token": 3, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "rewritten", "fingerprint": "0833ae021f3c790eb02354659fd5aef0"}', '2026-12-25 13:53:48.927916+00'),
	(11, 0, 2, 'public.rewritten', '2025-01-03', NULL, 1735862400000, 1735948800000, 'written', 72, 75, 4, 1, 2, 0, 0, 0, NULL, NULL, 'rewrite', 'set by target.strategy', NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "window", "whole": false, "digest": "4:-13785427072604508973", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', '{"hi": 1735948800000, "lo": 1735862400000, "key": null, "run": 1, "rows": 3, "input": null, "label": "2025-01-03", "token": 4, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "rewritten", "fingerprint": "0833ae021f3c790eb02354659fd5aef0"}', '2026-12-25 13:53:48.983498+00'),
	(11, 1, 2, 'public.derived', '2025-01-03', NULL, 1735862400000, 1735948800000, 'written', 76, 79, 1, 1, 0, 1, 0, 0, NULL, NULL, 'rewrite', 'the table is not partitioned', NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": false, "digest": "1:5826622104387389903", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', '{"hi": 1735948800000, "lo": 1735862400000, "key": null, "run": 1, "rows": 1, "input": null, "label": "2025-01-03", "token": 8, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "derived", "fingerprint": "78e33852f6f3c16647cc0ff04670593a"}', '2026-12-25 13:53:49.267787+00'),
	(11, 1, 0, 'public.derived', '2025-01-01', NULL, 1735689600000, 1735776000000, 'written', 78, 80, 1, 1, 0, 1, 0, 0, NULL, NULL, 'rewrite', 'the table is not partitioned', NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": false, "digest": "1:-1235221312918509741", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', '{"hi": 1735776000000, "lo": 1735689600000, "key": null, "run": 1, "rows": 1, "input": null, "label": "2025-01-01", "token": 9, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "derived", "fingerprint": "78e33852f6f3c16647cc0ff04670593a"}', '2026-12-25 13:53:49.271918+00'),
	(11, 1, 1, 'public.derived', '2025-01-02', NULL, 1735776000000, 1735862400000, 'written', 77, 81, 1, 1, 0, 1, 0, 0, NULL, NULL, 'rewrite', 'the table is not partitioned', NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": false, "digest": "1:-6362639454696195119", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', '{"hi": 1735862400000, "lo": 1735776000000, "key": null, "run": 1, "rows": 1, "input": null, "label": "2025-01-02", "token": 7, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "derived", "fingerprint": "78e33852f6f3c16647cc0ff04670593a"}', '2026-12-25 13:53:49.281101+00'),
	(12, 0, 0, 'public.upserted', '2025-01-01', NULL, 1735689600000, 1735776000000, 'written', 82, 85, 2, 0, 1, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "keys", "whole": true, "digest": "1:-4830246291981869059", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', '{"hi": 1735776000000, "lo": 1735689600000, "key": null, "run": 2, "rows": 3, "input": null, "label": "2025-01-01", "token": 15, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "upserted", "fingerprint": "cfba2d504d96ab45bd2fc08b0ded889e"}', '2026-12-25 13:53:53.340319+00'),
	(12, 0, 2, 'public.upserted', '2025-01-03', NULL, 1735862400000, 1735948800000, 'written', 83, 86, 4, 1, 2, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "keys", "whole": true, "digest": "3:-8198514779159163932", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', '{"hi": 1735948800000, "lo": 1735862400000, "key": null, "run": 2, "rows": 3, "input": null, "label": "2025-01-03", "token": 13, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "upserted", "fingerprint": "cfba2d504d96ab45bd2fc08b0ded889e"}', '2026-12-25 13:53:53.384212+00'),
	(12, 0, 1, 'public.upserted', '2025-01-02', NULL, 1735776000000, 1735862400000, 'written', 84, 87, 4, 1, 1, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "keys", "whole": true, "digest": "2:2791779053967864192", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', '{"hi": 1735862400000, "lo": 1735776000000, "key": null, "run": 2, "rows": 3, "input": null, "label": "2025-01-02", "token": 14, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "upserted", "fingerprint": "cfba2d504d96ab45bd2fc08b0ded889e"}', '2026-12-25 13:53:53.418545+00'),
	(13, 0, 1, 'public.supplied', '2025-01-02', NULL, 1735776000000, 1735862400000, 'written', 88, 91, 4, 1, 1, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "keys", "whole": true, "digest": "2:2791779053967864192", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', '{"hi": 1735862400000, "lo": 1735776000000, "key": null, "run": 3, "rows": 3, "input": null, "label": "2025-01-02", "token": 21, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "supplied", "fingerprint": "a148fff3c2ae22537371411a0eec5a05"}', '2026-12-25 13:53:57.233079+00'),
	(13, 0, 2, 'public.supplied', '2025-01-03', NULL, 1735862400000, 1735948800000, 'written', 89, 92, 4, 1, 2, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "keys", "whole": true, "digest": "3:-8198514779159163932", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', '{"hi": 1735948800000, "lo": 1735862400000, "key": null, "run": 3, "rows": 3, "input": null, "label": "2025-01-03", "token": 20, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "supplied", "fingerprint": "a148fff3c2ae22537371411a0eec5a05"}', '2026-12-25 13:53:57.302625+00'),
	(13, 0, 0, 'public.supplied', '2025-01-01', NULL, 1735689600000, 1735776000000, 'written', 90, 93, 2, 0, 1, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "keys", "whole": true, "digest": "1:-4830246291981869059", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', '{"hi": 1735776000000, "lo": 1735689600000, "key": null, "run": 3, "rows": 3, "input": null, "label": "2025-01-01", "token": 19, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "supplied", "fingerprint": "a148fff3c2ae22537371411a0eec5a05"}', '2026-12-25 13:53:57.331752+00'),
	(14, 0, 1, 'public.updated', '2025-01-02', NULL, 1735776000000, 1735862400000, 'written', 94, 97, 4, 0, 1, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "keys", "whole": true, "digest": "1:4063103925873899161", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": false}', '{"hi": 1735862400000, "lo": 1735776000000, "key": null, "run": 4, "rows": 3, "input": null, "label": "2025-01-02", "token": 25, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "updated", "fingerprint": "a5890b24f29c6d15778dcce70072ba59"}', '2026-12-25 13:54:01.260254+00'),
	(14, 0, 0, 'public.updated', '2025-01-01', NULL, 1735689600000, 1735776000000, 'written', 96, 98, 2, 0, 1, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "keys", "whole": true, "digest": "1:-4830246291981869059", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": false}', '{"hi": 1735776000000, "lo": 1735689600000, "key": null, "run": 4, "rows": 3, "input": null, "label": "2025-01-01", "token": 26, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "updated", "fingerprint": "a5890b24f29c6d15778dcce70072ba59"}', '2026-12-25 13:54:01.307393+00'),
	(14, 0, 2, 'public.updated', '2025-01-03', NULL, 1735862400000, 1735948800000, 'written', 95, 99, 4, 0, 2, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "keys", "whole": true, "digest": "2:5534970660555122", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": false}', '{"hi": 1735948800000, "lo": 1735862400000, "key": null, "run": 4, "rows": 3, "input": null, "label": "2025-01-03", "token": 27, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "updated", "fingerprint": "a5890b24f29c6d15778dcce70072ba59"}', '2026-12-25 13:54:01.350525+00'),
	(15, 0, 2, 'public.appended', '2025-01-03', NULL, 1735862400000, 1735948800000, 'written', 100, 102, 4, 1, 0, 0, 0, 0, NULL, NULL, NULL, NULL, '["some source rows differ from the table''s row with their key, which append leaves as it is"]', NULL, NULL, NULL, '{"key": ["id"], "scope": "keys", "whole": true, "digest": "1:-8204049749819719054", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', '{"hi": 1735948800000, "lo": 1735862400000, "key": null, "run": 5, "rows": 3, "input": null, "label": "2025-01-03", "token": 33, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "appended", "fingerprint": "5928aae51b62c9ed11d6c1226b2e6a26"}', '2026-12-25 13:54:04.944827+00'),
	(15, 0, 0, 'public.appended', '2025-01-01', NULL, 1735689600000, 1735776000000, 'unchanged', 101, 104, 2, 0, 0, 0, 0, 0, NULL, NULL, NULL, NULL, '["some source rows differ from the table''s row with their key, which append leaves as it is"]', NULL, NULL, NULL, NULL, NULL, '2026-12-25 13:54:05.009059+00'),
	(15, 0, 1, 'public.appended', '2025-01-02', NULL, 1735776000000, 1735862400000, 'written', 103, 105, 4, 1, 0, 0, 0, 0, NULL, NULL, NULL, NULL, '["some source rows differ from the table''s row with their key, which append leaves as it is"]', NULL, NULL, NULL, '{"key": ["id"], "scope": "keys", "whole": true, "digest": "1:-1271324871906034969", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', '{"hi": 1735862400000, "lo": 1735776000000, "key": null, "run": 5, "rows": 3, "input": null, "label": "2025-01-02", "token": 32, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "appended", "fingerprint": "5928aae51b62c9ed11d6c1226b2e6a26"}', '2026-12-25 13:54:05.038273+00'),
	(16, 0, 2, 'public.logged', '2025-01-03', NULL, 1735862400000, 1735948800000, 'written', 106, 108, 4, 3, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": false, "digest": "6:-29389222782331117797", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', '{"hi": 1735948800000, "lo": 1735862400000, "key": null, "run": 6, "rows": 3, "input": null, "label": "2025-01-03", "token": 39, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "logged", "fingerprint": "bbf1660447c7e1e5617997735acfb01e"}', '2026-12-25 13:54:08.193952+00'),
	(16, 0, 1, 'public.logged', '2025-01-02', NULL, 1735776000000, 1735862400000, 'written', 107, 110, 4, 2, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": false, "digest": "5:-1798790754378769628", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', '{"hi": 1735862400000, "lo": 1735776000000, "key": null, "run": 6, "rows": 3, "input": null, "label": "2025-01-02", "token": 38, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "logged", "fingerprint": "bbf1660447c7e1e5617997735acfb01e"}', '2026-12-25 13:54:08.234506+00'),
	(16, 0, 0, 'public.logged', '2025-01-01', NULL, 1735689600000, 1735776000000, 'written', 109, 111, 2, 1, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": false, "digest": "4:-15232891274560080854", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', '{"hi": 1735776000000, "lo": 1735689600000, "key": null, "run": 6, "rows": 3, "input": null, "label": "2025-01-01", "token": 37, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "logged", "fingerprint": "bbf1660447c7e1e5617997735acfb01e"}', '2026-12-25 13:54:08.272147+00'),
	(17, 0, 1, 'public.filed', '2025-01-02', NULL, 1735776000000, 1735862400000, 'written', 115, 118, 4, 2, 0, 1, 0, 0, NULL, NULL, 'rewrite', 'the table is not partitioned', NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": false, "digest": "4:3803232025731324448", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', '{"hi": 1735862400000, "lo": 1735776000000, "key": null, "run": 7, "rows": 3, "input": "0401d127cd02ebbdbe0a70c5:1:fd4f38161e0bc7fea88ba603", "label": "2025-01-02", "token": 47, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "filed", "fingerprint": "10b268b357a14d7504b456e9e55a122d"}', '2026-12-25 13:54:11.055151+00'),
	(17, 0, 2, 'public.filed', '2025-01-03', NULL, 1735862400000, 1735948800000, 'written', 116, 119, 4, 3, 0, 2, 0, 0, NULL, NULL, 'rewrite', 'the table is not partitioned', NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": false, "digest": "4:-13785427072604508973", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', '{"hi": 1735948800000, "lo": 1735862400000, "key": null, "run": 7, "rows": 3, "input": "0401d127cd02ebbdbe0a70c5:1:fd4f38161e0bc7fea88ba603", "label": "2025-01-03", "token": 46, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "filed", "fingerprint": "10b268b357a14d7504b456e9e55a122d"}', '2026-12-25 13:54:11.081122+00'),
	(17, 0, 0, 'public.filed', '2025-01-01', NULL, 1735689600000, 1735776000000, 'written', 117, 120, 2, 1, 0, 2, 0, 0, NULL, NULL, 'rewrite', 'the table is not partitioned', NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": false, "digest": "2:-10764474039480730441", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', '{"hi": 1735776000000, "lo": 1735689600000, "key": null, "run": 7, "rows": 3, "input": "0401d127cd02ebbdbe0a70c5:1:fd4f38161e0bc7fea88ba603", "label": "2025-01-01", "token": 48, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "filed", "fingerprint": "10b268b357a14d7504b456e9e55a122d"}', '2026-12-25 13:54:11.087715+00'),
	(18, 0, 1, 'public.computed', '2025-01-02', NULL, 1735776000000, 1735862400000, 'written', 121, 124, 1, 1, 0, 1, 0, 0, NULL, NULL, 'rewrite', 'the table is not partitioned', NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": false, "digest": "1:4107109832238986422", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', '{"hi": 1735862400000, "lo": 1735776000000, "key": null, "run": 8, "rows": 1, "input": null, "label": "2025-01-02", "token": 53, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "computed", "fingerprint": "5d7d8782cae2018e86214a0b08b0087b"}', '2026-12-25 13:54:14.397161+00'),
	(18, 0, 0, 'public.computed', '2025-01-01', NULL, 1735689600000, 1735776000000, 'written', 122, 125, 1, 1, 0, 1, 0, 0, NULL, NULL, 'rewrite', 'the table is not partitioned', NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": false, "digest": "1:-3669962429556556910", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', '{"hi": 1735776000000, "lo": 1735689600000, "key": null, "run": 8, "rows": 1, "input": null, "label": "2025-01-01", "token": 52, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "computed", "fingerprint": "5d7d8782cae2018e86214a0b08b0087b"}', '2026-12-25 13:54:14.397563+00'),
	(18, 0, 2, 'public.computed', '2025-01-03', NULL, 1735862400000, 1735948800000, 'written', 123, 126, 1, 1, 0, 1, 0, 0, NULL, NULL, 'rewrite', 'the table is not partitioned', NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": false, "digest": "1:3891388671093270697", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', '{"hi": 1735948800000, "lo": 1735862400000, "key": null, "run": 8, "rows": 1, "input": null, "label": "2025-01-03", "token": 55, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "computed", "fingerprint": "5d7d8782cae2018e86214a0b08b0087b"}', '2026-12-25 13:54:14.428235+00'),
	(19, 0, 0, 'public.keyless', '2025-01-01', NULL, 1735689600000, 1735776000000, 'written', 127, 130, 2, 1, 0, 2, 0, 0, NULL, NULL, 'rewrite', 'set by target.strategy', NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": false, "digest": "2:2503850002311921438", "columns": ["day", "id", "v", "load_id", "serial_no"], "timeZone": "UTC", "everyColumn": true}', '{"hi": 1735776000000, "lo": 1735689600000, "key": null, "run": 9, "rows": 3, "input": null, "label": "2025-01-01", "token": 60, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "keyless", "fingerprint": "6e81e56cf143ea6738c54156bf82ff53"}', '2026-12-25 13:54:17.704343+00'),
	(19, 0, 1, 'public.keyless', '2025-01-02', NULL, 1735776000000, 1735862400000, 'written', 128, 131, 4, 2, 0, 1, 0, 0, NULL, NULL, 'rewrite', 'set by target.strategy', NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": false, "digest": "4:966546755871981070", "columns": ["day", "id", "v", "load_id", "serial_no"], "timeZone": "UTC", "everyColumn": true}', '{"hi": 1735862400000, "lo": 1735776000000, "key": null, "run": 9, "rows": 3, "input": null, "label": "2025-01-02", "token": 58, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "keyless", "fingerprint": "6e81e56cf143ea6738c54156bf82ff53"}', '2026-12-25 13:54:17.754859+00'),
	(19, 0, 2, 'public.keyless', '2025-01-03', NULL, 1735862400000, 1735948800000, 'written', 129, 132, 4, 3, 0, 2, 0, 0, NULL, NULL, 'rewrite', 'set by target.strategy', NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": false, "digest": "4:-15971406693615555348", "columns": ["day", "id", "v", "load_id", "serial_no"], "timeZone": "UTC", "everyColumn": true}', '{"hi": 1735948800000, "lo": 1735862400000, "key": null, "run": 9, "rows": 3, "input": null, "label": "2025-01-03", "token": 61, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "keyless", "fingerprint": "6e81e56cf143ea6738c54156bf82ff53"}', '2026-12-25 13:54:17.78734+00'),
	(20, 0, 2, 'public.swapped', '2025-01-03', NULL, 1735862400000, 1735948800000, 'written', 133, 136, 4, 4, 0, 3, 0, 0, NULL, NULL, 'swap', 'set by target.strategy', NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "window", "whole": true, "digest": "4:-13785427072604508973", "columns": ["day", "id", "v"], "timeZone": "UTC", "partition": "undo_20_0_2", "everyColumn": true}', '{"hi": 1735948800000, "lo": 1735862400000, "key": null, "run": 10, "rows": 3, "input": null, "label": "2025-01-03", "token": 64, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "swapped", "fingerprint": "e30a1c2d73a19abe52ce06f9de38969d"}', '2026-12-25 13:54:21.061708+00'),
	(20, 0, 1, 'public.swapped', '2025-01-02', NULL, 1735776000000, 1735862400000, 'written', 134, 137, 4, 4, 0, 3, 0, 0, NULL, NULL, 'swap', 'set by target.strategy', NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "window", "whole": true, "digest": "4:3803232025731324448", "columns": ["day", "id", "v"], "timeZone": "UTC", "partition": "undo_20_0_1", "everyColumn": true}', '{"hi": 1735862400000, "lo": 1735776000000, "key": null, "run": 10, "rows": 3, "input": null, "label": "2025-01-02", "token": 66, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "swapped", "fingerprint": "e30a1c2d73a19abe52ce06f9de38969d"}', '2026-12-25 13:54:21.149246+00'),
	(20, 0, 0, 'public.swapped', '2025-01-01', NULL, 1735689600000, 1735776000000, 'written', 135, 138, 2, 2, 0, 3, 0, 0, NULL, NULL, 'swap', 'set by target.strategy', NULL, NULL, NULL, NULL, '{"key": ["id"], "scope": "window", "whole": true, "digest": "2:-10764474039480730441", "columns": ["day", "id", "v"], "timeZone": "UTC", "partition": "undo_20_0_0", "everyColumn": true}', '{"hi": 1735776000000, "lo": 1735689600000, "key": null, "run": 10, "rows": 3, "input": null, "label": "2025-01-01", "token": 65, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "swapped", "fingerprint": "e30a1c2d73a19abe52ce06f9de38969d"}', '2026-12-25 13:54:21.177284+00'),
	(21, 0, 0, 'public.doubled', '2025-01-01', NULL, 1735689600000, 1735776000000, 'written', 139, 140, 3, 0, 0, 3, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": false, "digest": "3:-10402644982578211795", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:54:22.611446+00'),
	(21, 0, 1, 'public.doubled', '2025-01-02', NULL, 1735776000000, 1735862400000, 'written', 141, 142, 3, 0, 0, 3, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": false, "digest": "3:-4590569808346633820", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:54:22.633297+00'),
	(21, 0, 2, 'public.doubled', '2025-01-03', NULL, 1735862400000, 1735948800000, 'written', 143, 144, 3, 0, 0, 3, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": false, "digest": "3:-21190708003171953865", "columns": ["day", "id", "v"], "timeZone": "UTC", "everyColumn": true}', NULL, '2026-12-25 13:54:22.65306+00'),
	(22, 0, 0, 'public.keyless', '2025-01-01', NULL, 1735689600000, 1735776000000, 'written', 145, 146, 2, 2, 0, 2, 0, 0, NULL, NULL, 'rewrite', 'set by target.strategy', NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": false, "digest": "2:6611886438927433004", "columns": ["day", "id", "v", "load_id", "serial_no"], "timeZone": "UTC", "everyColumn": true}', '{"hi": 1735776000000, "lo": 1735689600000, "key": null, "run": 19, "rows": 2, "input": null, "label": "2025-01-01", "token": 127, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "keyless", "fingerprint": "6e81e56cf143ea6738c54156bf82ff53"}', '2026-12-25 13:54:25.971632+00'),
	(22, 0, 2, 'public.keyless', '2025-01-03', NULL, 1735862400000, 1735948800000, 'written', 148, 149, 4, 3, 0, 3, 0, 0, NULL, NULL, 'rewrite', 'set by target.strategy', NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": false, "digest": "4:-5941874925133909652", "columns": ["day", "id", "v", "load_id", "serial_no"], "timeZone": "UTC", "everyColumn": true}', '{"hi": 1735948800000, "lo": 1735862400000, "key": null, "run": 19, "rows": 4, "input": null, "label": "2025-01-03", "token": 129, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "keyless", "fingerprint": "6e81e56cf143ea6738c54156bf82ff53"}', '2026-12-25 13:54:26.07625+00'),
	(22, 0, 1, 'public.keyless', '2025-01-02', NULL, 1735776000000, 1735862400000, 'written', 147, 150, 4, 4, 0, 4, 0, 0, NULL, NULL, 'rewrite', 'set by target.strategy', NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": false, "digest": "4:13244090214012426702", "columns": ["day", "id", "v", "load_id", "serial_no"], "timeZone": "UTC", "everyColumn": true}', '{"hi": 1735862400000, "lo": 1735776000000, "key": null, "run": 19, "rows": 4, "input": null, "label": "2025-01-02", "token": 128, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "keyless", "fingerprint": "6e81e56cf143ea6738c54156bf82ff53"}', '2026-12-25 13:54:26.079416+00'),
	(23, 0, 0, 'public.keyless', '2025-01-02', NULL, 1735776000000, 1735862400000, 'written', 151, 152, 4, 4, 0, 4, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": false, "digest": "4:966546755871981070", "columns": ["day", "id", "v", "load_id", "serial_no"], "timeZone": "UTC", "everyColumn": true}', '{"hi": "1735862400000", "lo": "1735776000000", "key": null, "run": 22, "rows": 4, "input": null, "label": "2025-01-02", "token": 147, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "keyless", "fingerprint": "6e81e56cf143ea6738c54156bf82ff53"}', '2026-12-25 13:54:27.320672+00'),
	(23, 0, 1, 'public.keyless', '2025-01-03', NULL, 1735862400000, 1735948800000, 'written', 153, 154, 4, 3, 0, 3, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": false, "digest": "4:-15971406693615555348", "columns": ["day", "id", "v", "load_id", "serial_no"], "timeZone": "UTC", "everyColumn": true}', '{"hi": "1735948800000", "lo": "1735862400000", "key": null, "run": 22, "rows": 4, "input": null, "label": "2025-01-03", "token": 148, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "keyless", "fingerprint": "6e81e56cf143ea6738c54156bf82ff53"}', '2026-12-25 13:54:27.35299+00'),
	(23, 0, 2, 'public.keyless', '2025-01-01', NULL, 1735689600000, 1735776000000, 'written', 155, 156, 2, 2, 0, 2, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"key": [], "scope": "window", "whole": false, "digest": "2:2503850002311921438", "columns": ["day", "id", "v", "load_id", "serial_no"], "timeZone": "UTC", "everyColumn": true}', '{"hi": "1735776000000", "lo": "1735689600000", "key": null, "run": 22, "rows": 2, "input": null, "label": "2025-01-01", "token": 145, "columns": ["day", "id", "v"], "failure": null, "partial": false, "version": "", "pipeline": "keyless", "fingerprint": "6e81e56cf143ea6738c54156bf82ff53"}', '2026-12-25 13:54:27.382832+00');
INSERT INTO _backfill.runs OVERRIDING SYSTEM VALUE VALUES
	(17, '01a2ad7b-05ae-7bcb-a028-bd020633a130', 'filed-20261225T135410-ef4517', 'run', 'filed', '{"to": "2025-01-03", "from": "2025-01-01", "pipeline": "filed", "downstream": true}', '2026-12-25 13:54:10.478+00', '2026-12-25 13:54:10.737577+00', '2026-12-25 13:54:11.179675+00', 'completed', NULL),
	(1, '01a2ad79-f375-7615-9336-6e4fe33e889c', 'rewritten-20261225T135300-f7766d', 'run', 'rewritten', '{"to": "2025-01-03", "from": "2025-01-01", "pipeline": "rewritten", "downstream": true}', '2026-12-25 13:53:00.277+00', '2026-12-25 13:53:01.043399+00', '2026-12-25 13:53:02.544205+00', 'completed', NULL),
	(11, '01a2ad7a-ad37-734c-9296-3f79bc0eb47a', 'rewritten-20261225T135347-8c65e0', 'run', 'rewritten', '{"to": "2025-01-03", "from": "2025-01-01", "pipeline": "rewritten", "downstream": true}', '2026-12-25 13:53:47.831+00', '2026-12-25 13:53:48.166951+00', '2026-12-25 13:53:49.389504+00', 'completed', NULL),
	(2, '01a2ad7a-0745-799f-93e7-00d1509ba4d7', 'upserted-20261225T135305-1c0d03', 'run', 'upserted', '{"to": "2025-01-03", "from": "2025-01-01", "pipeline": "upserted", "downstream": true}', '2026-12-25 13:53:05.349+00', '2026-12-25 13:53:05.742115+00', '2026-12-25 13:53:06.871577+00', 'completed', NULL),
	(3, '01a2ad7a-1d71-70d1-9683-42f949a89fdf', 'supplied-20261225T135310-e2ff91', 'run', 'supplied', '{"to": "2025-01-03", "from": "2025-01-01", "pipeline": "supplied", "downstream": true}', '2026-12-25 13:53:11.025+00', '2026-12-25 13:53:11.663342+00', '2026-12-25 13:53:12.801823+00', 'completed', NULL),
	(4, '01a2ad7a-3204-7c4a-b853-a167dc702a7f', 'updated-20261225T135316-d91308', 'run', 'updated', '{"to": "2025-01-03", "from": "2025-01-01", "pipeline": "updated", "downstream": true}', '2026-12-25 13:53:16.292+00', '2026-12-25 13:53:16.811745+00', '2026-12-25 13:53:17.917637+00', 'completed', NULL),
	(12, '01a2ad7a-bebd-770f-a1db-b16ce3ca86e0', 'upserted-20261225T135352-618e27', 'run', 'upserted', '{"to": "2025-01-03", "from": "2025-01-01", "pipeline": "upserted", "downstream": true}', '2026-12-25 13:53:52.317+00', '2026-12-25 13:53:52.660426+00', '2026-12-25 13:53:53.516105+00', 'completed', NULL),
	(5, '01a2ad7a-4731-7a15-8e80-e0a01f680677', 'appended-20261225T135321-88df8c', 'run', 'appended', '{"to": "2025-01-03", "from": "2025-01-01", "pipeline": "appended", "downstream": true}', '2026-12-25 13:53:21.713+00', '2026-12-25 13:53:22.256514+00', '2026-12-25 13:53:23.393075+00', 'completed', NULL),
	(6, '01a2ad7a-5c4b-769d-89c6-3a19d8ec1015', 'logged-20261225T135327-9f7fc3', 'run', 'logged', '{"to": "2025-01-03", "from": "2025-01-01", "pipeline": "logged", "downstream": true}', '2026-12-25 13:53:27.115+00', '2026-12-25 13:53:27.654664+00', '2026-12-25 13:53:28.602418+00', 'completed', NULL),
	(7, '01a2ad7a-7010-7482-84c1-04b5117639dd', 'filed-20261225T135332-c374ae', 'run', 'filed', '{"to": "2025-01-03", "from": "2025-01-01", "pipeline": "filed", "downstream": true}', '2026-12-25 13:53:32.176+00', '2026-12-25 13:53:32.576084+00', '2026-12-25 13:53:33.127127+00', 'completed', NULL),
	(13, '01a2ad7a-cd8d-7378-9588-c373b30877ec', 'supplied-20261225T135356-e0bdfe', 'run', 'supplied', '{"to": "2025-01-03", "from": "2025-01-01", "pipeline": "supplied", "downstream": true}', '2026-12-25 13:53:56.109+00', '2026-12-25 13:53:56.491046+00', '2026-12-25 13:53:57.441993+00', 'completed', NULL),
	(8, '01a2ad7a-7f3d-7861-8855-b69e667fcd92', 'computed-20261225T135336-c0d70f', 'run', 'computed', '{"to": "2025-01-03", "from": "2025-01-01", "pipeline": "computed", "downstream": true}', '2026-12-25 13:53:36.061+00', '2026-12-25 13:53:36.516013+00', '2026-12-25 13:53:37.087808+00', 'completed', NULL),
	(9, '01a2ad7a-9105-766b-aff7-85b7322dd998', 'keyless-20261225T135340-ece1c4', 'run', 'keyless', '{"to": "2025-01-03", "from": "2025-01-01", "pipeline": "keyless", "downstream": true}', '2026-12-25 13:53:40.613+00', '2026-12-25 13:53:40.940436+00', '2026-12-25 13:53:41.750673+00', 'completed', NULL),
	(18, '01a2ad7b-12a8-7e3b-9df2-9be9e39903e2', 'computed-20261225T135413-15ad43', 'run', 'computed', '{"to": "2025-01-03", "from": "2025-01-01", "pipeline": "computed", "downstream": true}', '2026-12-25 13:54:13.8+00', '2026-12-25 13:54:14.070203+00', '2026-12-25 13:54:14.522787+00', 'completed', NULL),
	(10, '01a2ad7a-9f6b-7092-b42e-fe946b1f5172', 'swapped-20261225T135344-1b5049', 'run', 'swapped', '{"to": "2025-01-03", "from": "2025-01-01", "pipeline": "swapped", "downstream": true}', '2026-12-25 13:53:44.299+00', '2026-12-25 13:53:44.596263+00', '2026-12-25 13:53:45.461539+00', 'completed', NULL),
	(14, '01a2ad7a-dcf1-7aaf-a7c9-da44834cd125', 'updated-20261225T135400-320609', 'run', 'updated', '{"to": "2025-01-03", "from": "2025-01-01", "pipeline": "updated", "downstream": true}', '2026-12-25 13:54:00.049+00', '2026-12-25 13:54:00.387421+00', '2026-12-25 13:54:01.462096+00', 'completed', NULL),
	(15, '01a2ad7a-ecd2-754c-be87-363d6848b42d', 'appended-20261225T135404-f9a8ad', 'run', 'appended', '{"to": "2025-01-03", "from": "2025-01-01", "pipeline": "appended", "downstream": true}', '2026-12-25 13:54:04.114+00', '2026-12-25 13:54:04.405674+00', '2026-12-25 13:54:05.115059+00', 'completed', NULL),
	(16, '01a2ad7a-f96d-7836-84b8-b2fe579fb827', 'logged-20261225T135407-6c97b2', 'run', 'logged', '{"to": "2025-01-03", "from": "2025-01-01", "pipeline": "logged", "downstream": true}', '2026-12-25 13:54:07.341+00', '2026-12-25 13:54:07.674112+00', '2026-12-25 13:54:08.341941+00', 'completed', NULL),
	(22, '01a2ad7b-3f18-7f23-99e0-920713797a5a', 'keyless-20261225T135425-35c57a', 'run', 'keyless', '{"to": "2025-01-03", "from": "2025-01-01", "pipeline": "keyless"}', '2026-12-25 13:54:25.176+00', '2026-12-25 13:54:25.477085+00', '2026-12-25 13:54:26.155732+00', 'completed', NULL),
	(19, '01a2ad7b-1e96-72f4-81f1-992fbd9ede40', 'keyless-20261225T135416-c19ff9', 'run', 'keyless', '{"to": "2025-01-03", "from": "2025-01-01", "pipeline": "keyless", "downstream": true}', '2026-12-25 13:54:16.854+00', '2026-12-25 13:54:17.133266+00', '2026-12-25 13:54:17.869191+00', 'completed', NULL),
	(20, '01a2ad7b-2b1a-7ab6-9a9a-59c455c7dda2', 'swapped-20261225T135420-deaf99', 'run', 'swapped', '{"to": "2025-01-03", "from": "2025-01-01", "pipeline": "swapped", "downstream": true}', '2026-12-25 13:54:20.058+00', '2026-12-25 13:54:20.351988+00', '2026-12-25 13:54:21.257996+00', 'completed', NULL),
	(21, '7c46dc5a-fa53-47a0-89f6-5d52811c1bc2', 'repair-20261225T135422-985555', 'repair', 'public.doubled', '{"key": ["id"], "table": "doubled", "column": "day", "identical": true}', '2026-12-25 13:54:22.567+00', '2026-12-25 13:54:22.568587+00', '2026-12-25 13:54:22.654845+00', 'completed', NULL),
	(23, '58f8de30-cacd-43d9-b42b-3f1fedfa93c7', 'undo-20261225T135427-e89620', 'undo', 'keyless-20261225T135425-35c57a', '{"loadId": "01a2ad7b-3f18-7f23-99e0-920713797a5a"}', '2026-12-25 13:54:27.255+00', '2026-12-25 13:54:27.256061+00', '2026-12-25 13:54:27.385248+00', 'completed', NULL);
INSERT INTO _backfill.steps VALUES
	(1, 0, 'rewritten', 'public.rewritten', 'public.rewritten', 'public.rewritten', '{"id": "[\"wall\",\"UTC\",\"day\",null,{\"amount\":1,\"unit\":\"day\"},\"0\"]", "axis": "wall", "column": "day", "timeZone": "UTC", "keyColumn": null}', '0833ae021f3c790eb02354659fd5aef0', 3, false, '[]', '72:00:00', false, NULL),
	(1, 1, 'derived', 'public.derived', 'public.derived', 'public.derived', '{"id": "[\"wall\",\"UTC\",\"day\",null,{\"amount\":1,\"unit\":\"day\"},\"0\"]", "axis": "wall", "column": "day", "timeZone": "UTC", "keyColumn": null}', '78e33852f6f3c16647cc0ff04670593a', 3, false, '[]', '72:00:00', false, NULL),
	(2, 0, 'upserted', 'public.upserted', 'public.upserted', 'public.upserted', '{"id": "[\"wall\",\"UTC\",\"day\",null,{\"amount\":1,\"unit\":\"day\"},\"0\"]", "axis": "wall", "column": "day", "timeZone": "UTC", "keyColumn": null}', 'cfba2d504d96ab45bd2fc08b0ded889e', 3, false, '[]', '72:00:00', false, NULL),
	(3, 0, 'supplied', 'public.supplied', 'public.supplied', 'public.supplied', '{"id": "[\"instant\",\"UTC\",null,null,{\"amount\":1,\"unit\":\"day\"},\"0\"]", "axis": "instant", "column": null, "timeZone": "UTC", "keyColumn": null}', 'a148fff3c2ae22537371411a0eec5a05', 3, false, '[]', '72:00:00', false, NULL),
	(4, 0, 'updated', 'public.updated', 'public.updated', 'public.updated', '{"id": "[\"wall\",\"UTC\",\"day\",null,{\"amount\":1,\"unit\":\"day\"},\"0\"]", "axis": "wall", "column": "day", "timeZone": "UTC", "keyColumn": null}', 'a5890b24f29c6d15778dcce70072ba59', 3, false, '[]', '72:00:00', false, NULL),
	(5, 0, 'appended', 'public.appended', 'public.appended', 'public.appended', '{"id": "[\"wall\",\"UTC\",\"day\",null,{\"amount\":1,\"unit\":\"day\"},\"0\"]", "axis": "wall", "column": "day", "timeZone": "UTC", "keyColumn": null}', '5928aae51b62c9ed11d6c1226b2e6a26', 3, false, '[]', '72:00:00', false, NULL),
	(6, 0, 'logged', 'public.logged', 'public.logged', 'public.logged', '{"id": "[\"wall\",\"UTC\",\"day\",null,{\"amount\":1,\"unit\":\"day\"},\"0\"]", "axis": "wall", "column": "day", "timeZone": "UTC", "keyColumn": null}', 'bbf1660447c7e1e5617997735acfb01e', 3, false, '[]', '72:00:00', false, NULL),
	(7, 0, 'filed', 'public.filed', 'public.filed', 'public.filed', '{"id": "[\"wall\",\"UTC\",\"day\",null,{\"amount\":1,\"unit\":\"day\"},\"0\"]", "axis": "wall", "column": "day", "timeZone": "UTC", "keyColumn": null}', '10b268b357a14d7504b456e9e55a122d', 3, false, '[]', '72:00:00', false, NULL),
	(8, 0, 'computed', 'public.computed', 'public.computed', 'public.computed', '{"id": "[\"wall\",\"UTC\",\"day\",null,{\"amount\":1,\"unit\":\"day\"},\"0\"]", "axis": "wall", "column": "day", "timeZone": "UTC", "keyColumn": null}', '5d7d8782cae2018e86214a0b08b0087b', 3, false, '[]', '72:00:00', false, NULL),
	(9, 0, 'keyless', 'public.keyless', 'public.keyless', 'public.keyless', '{"id": "[\"wall\",\"UTC\",\"day\",null,{\"amount\":1,\"unit\":\"day\"},\"0\"]", "axis": "wall", "column": "day", "timeZone": "UTC", "keyColumn": null}', '6e81e56cf143ea6738c54156bf82ff53', 3, false, '[]', '72:00:00', false, NULL),
	(10, 0, 'swapped', 'public.swapped', 'public.swapped', 'public.swapped', '{"id": "[\"wall\",\"UTC\",\"day\",null,{\"amount\":1,\"unit\":\"day\"},\"0\"]", "axis": "wall", "column": "day", "timeZone": "UTC", "keyColumn": null}', 'e30a1c2d73a19abe52ce06f9de38969d', 3, false, '[]', '72:00:00', false, NULL),
	(11, 0, 'rewritten', 'public.rewritten', 'public.rewritten', 'public.rewritten', '{"id": "[\"wall\",\"UTC\",\"day\",null,{\"amount\":1,\"unit\":\"day\"},\"0\"]", "axis": "wall", "column": "day", "timeZone": "UTC", "keyColumn": null}', '0833ae021f3c790eb02354659fd5aef0', 3, false, '[]', '72:00:00', false, NULL),
	(11, 1, 'derived', 'public.derived', 'public.derived', 'public.derived', '{"id": "[\"wall\",\"UTC\",\"day\",null,{\"amount\":1,\"unit\":\"day\"},\"0\"]", "axis": "wall", "column": "day", "timeZone": "UTC", "keyColumn": null}', '78e33852f6f3c16647cc0ff04670593a', 3, false, '[]', '72:00:00', false, NULL),
	(12, 0, 'upserted', 'public.upserted', 'public.upserted', 'public.upserted', '{"id": "[\"wall\",\"UTC\",\"day\",null,{\"amount\":1,\"unit\":\"day\"},\"0\"]", "axis": "wall", "column": "day", "timeZone": "UTC", "keyColumn": null}', 'cfba2d504d96ab45bd2fc08b0ded889e', 3, false, '[]', '72:00:00', false, NULL),
	(13, 0, 'supplied', 'public.supplied', 'public.supplied', 'public.supplied', '{"id": "[\"instant\",\"UTC\",null,null,{\"amount\":1,\"unit\":\"day\"},\"0\"]", "axis": "instant", "column": null, "timeZone": "UTC", "keyColumn": null}', 'a148fff3c2ae22537371411a0eec5a05', 3, false, '[]', '72:00:00', false, NULL),
	(14, 0, 'updated', 'public.updated', 'public.updated', 'public.updated', '{"id": "[\"wall\",\"UTC\",\"day\",null,{\"amount\":1,\"unit\":\"day\"},\"0\"]", "axis": "wall", "column": "day", "timeZone": "UTC", "keyColumn": null}', 'a5890b24f29c6d15778dcce70072ba59', 3, false, '[]', '72:00:00', false, NULL),
	(15, 0, 'appended', 'public.appended', 'public.appended', 'public.appended', '{"id": "[\"wall\",\"UTC\",\"day\",null,{\"amount\":1,\"unit\":\"day\"},\"0\"]", "axis": "wall", "column": "day", "timeZone": "UTC", "keyColumn": null}', '5928aae51b62c9ed11d6c1226b2e6a26', 3, false, '[]', '72:00:00', false, NULL),
	(16, 0, 'logged', 'public.logged', 'public.logged', 'public.logged', '{"id": "[\"wall\",\"UTC\",\"day\",null,{\"amount\":1,\"unit\":\"day\"},\"0\"]", "axis": "wall", "column": "day", "timeZone": "UTC", "keyColumn": null}', 'bbf1660447c7e1e5617997735acfb01e', 3, false, '[]', '72:00:00', false, NULL),
	(17, 0, 'filed', 'public.filed', 'public.filed', 'public.filed', '{"id": "[\"wall\",\"UTC\",\"day\",null,{\"amount\":1,\"unit\":\"day\"},\"0\"]", "axis": "wall", "column": "day", "timeZone": "UTC", "keyColumn": null}', '10b268b357a14d7504b456e9e55a122d', 3, false, '[]', '72:00:00', false, NULL),
	(18, 0, 'computed', 'public.computed', 'public.computed', 'public.computed', '{"id": "[\"wall\",\"UTC\",\"day\",null,{\"amount\":1,\"unit\":\"day\"},\"0\"]", "axis": "wall", "column": "day", "timeZone": "UTC", "keyColumn": null}', '5d7d8782cae2018e86214a0b08b0087b', 3, false, '[]', '72:00:00', false, NULL),
	(19, 0, 'keyless', 'public.keyless', 'public.keyless', 'public.keyless', '{"id": "[\"wall\",\"UTC\",\"day\",null,{\"amount\":1,\"unit\":\"day\"},\"0\"]", "axis": "wall", "column": "day", "timeZone": "UTC", "keyColumn": null}', '6e81e56cf143ea6738c54156bf82ff53', 3, false, '[]', '72:00:00', false, NULL),
	(20, 0, 'swapped', 'public.swapped', 'public.swapped', 'public.swapped', '{"id": "[\"wall\",\"UTC\",\"day\",null,{\"amount\":1,\"unit\":\"day\"},\"0\"]", "axis": "wall", "column": "day", "timeZone": "UTC", "keyColumn": null}', 'e30a1c2d73a19abe52ce06f9de38969d', 3, false, '[]', '72:00:00', false, NULL),
	(21, 0, NULL, 'public.doubled', 'public.doubled', 'public.doubled', '{"id": "[\"repair\",\"wall\",\"UTC\",\"day\",null,null]", "axis": "wall", "column": "day", "timeZone": "UTC", "keyColumn": null}', NULL, 3, false, '[]', '72:00:00', false, NULL),
	(22, 0, 'keyless', 'public.keyless', 'public.keyless', 'public.keyless', '{"id": "[\"wall\",\"UTC\",\"day\",null,{\"amount\":1,\"unit\":\"day\"},\"0\"]", "axis": "wall", "column": "day", "timeZone": "UTC", "keyColumn": null}', '6e81e56cf143ea6738c54156bf82ff53', 3, false, '[]', '72:00:00', false, NULL),
	(23, 0, NULL, 'public.keyless', 'public.keyless', 'public.keyless', '{"id": "[\"wall\",\"UTC\",\"day\",null,{\"amount\":1,\"unit\":\"day\"},\"0\"]", "axis": "wall", "column": "day", "timeZone": "UTC", "keyColumn": null}', NULL, 3, false, '[]', '72:00:00', false, NULL);
INSERT INTO _backfill.suppliers VALUES
	('public.supplied', 'supplied', '\x7a7170fab8cc10cdf154841d6022a9f1', '2025-01-01'),
	('public.supplied', 'supplied', '\x46f789d1efeefad080846917a6a4a761', '2025-01-01'),
	('public.supplied', 'supplied', '\x8d8feaf7780d6b65f43b3305ab71142e', '2025-01-01'),
	('public.supplied', 'supplied', '\x97ce6126f9bad63aac5ddf4679f0612c', '2025-01-03'),
	('public.supplied', 'supplied', '\x0e77e68ba5473d98840c3212f4a8cb80', '2025-01-03'),
	('public.supplied', 'supplied', '\x241ce7ecc46a448f085356fe5edce693', '2025-01-03'),
	('public.supplied', 'supplied', '\xcbe3b52ccdb46fd15e9f52b372fc95b5', '2025-01-02'),
	('public.supplied', 'supplied', '\xcd8734e4d42ef1eb87538b3072b25056', '2025-01-02'),
	('public.supplied', 'supplied', '\xfd0ad9026eee596b7072a762941f60be', '2025-01-02'),
	('public.supplied', 'supplied', '\x6c2d89f668f6f2c1b3b73d4349e38206', '2025-01-02'),
	('public.supplied', 'supplied', '\x2471833ad37c217ba2cc698f0c29141c', '2025-01-03');
INSERT INTO _backfill.undo_11_0 VALUES
	(1, 'removed', '{2025-01-02,4,42.0}'),
	(1, 'added', '{4063103925873899161}'),
	(1, 'added', '{-1271324871906034969}'),
	(0, 'removed', '{2025-01-01,3,31.5}'),
	(0, 'removed', '{2025-01-01,6,63.0}'),
	(0, 'added', '{-4830246291981869059}'),
	(2, 'removed', '{2025-01-03,2,21.0}'),
	(2, 'removed', '{2025-01-03,8,84.0}'),
	(2, 'added', '{4422645869278861730}'),
	(2, 'added', '{-4417110898618306608}'),
	(2, 'added', '{-8204049749819719054}');
INSERT INTO _backfill.undo_11_1 VALUES
	(2, 'removed', '{2025-01-03,3,246.5}'),
	(2, 'added', '{5826622104387389903}'),
	(0, 'removed', '{2025-01-01,3,271.0}'),
	(0, 'added', '{-1235221312918509741}'),
	(1, 'removed', '{2025-01-02,3,216.0}'),
	(1, 'added', '{-6362639454696195119}');
INSERT INTO _backfill.undo_12_0 VALUES
	(0, 'removed', '{2025-01-01,6,63.0}'),
	(0, 'key', '{6}'),
	(2, 'removed', '{2025-01-03,2,21.0}'),
	(2, 'removed', '{2025-01-03,8,84.0}'),
	(2, 'key', '{2}'),
	(2, 'key', '{8}'),
	(2, 'key', '{11}'),
	(1, 'removed', '{2025-01-02,4,42.0}'),
	(1, 'key', '{4}'),
	(1, 'key', '{10}');
INSERT INTO _backfill.undo_13_0 VALUES
	(1, 'removed', '{2025-01-02,4,42.0}'),
	(1, 'key', '{4}'),
	(1, 'key', '{10}'),
	(2, 'removed', '{2025-01-03,2,21.0}'),
	(2, 'removed', '{2025-01-03,8,84.0}'),
	(2, 'key', '{2}'),
	(2, 'key', '{8}'),
	(2, 'key', '{11}'),
	(0, 'removed', '{2025-01-01,6,63.0}'),
	(0, 'key', '{6}');
INSERT INTO _backfill.undo_14_0 VALUES
	(1, 'removed', '{2025-01-02,4,42.0}'),
	(1, 'key', '{4}'),
	(0, 'removed', '{2025-01-01,6,63.0}'),
	(0, 'key', '{6}'),
	(2, 'removed', '{2025-01-03,2,21.0}'),
	(2, 'removed', '{2025-01-03,8,84.0}'),
	(2, 'key', '{2}'),
	(2, 'key', '{8}');
INSERT INTO _backfill.undo_15_0 VALUES
	(2, 'key', '{11}'),
	(1, 'key', '{10}');
INSERT INTO _backfill.undo_16_0 VALUES
	(2, 'added', '{-4417110898618306608}'),
	(2, 'added', '{4422645869278861730}'),
	(2, 'added', '{-8204049749819719054}'),
	(1, 'added', '{4063103925873899161}'),
	(1, 'added', '{-1271324871906034969}'),
	(0, 'added', '{-4830246291981869059}');
INSERT INTO _backfill.undo_17_0 VALUES
	(1, 'removed', '{2025-01-02,4,42.0}'),
	(1, 'added', '{4063103925873899161}'),
	(1, 'added', '{-1271324871906034969}'),
	(2, 'removed', '{2025-01-03,2,21.0}'),
	(2, 'removed', '{2025-01-03,8,84.0}'),
	(2, 'added', '{-4417110898618306608}'),
	(2, 'added', '{4422645869278861730}'),
	(2, 'added', '{-8204049749819719054}'),
	(0, 'removed', '{2025-01-01,3,31.5}'),
	(0, 'removed', '{2025-01-01,6,63.0}'),
	(0, 'added', '{-4830246291981869059}');
INSERT INTO _backfill.undo_18_0 VALUES
	(1, 'removed', '{2025-01-02,1,669}'),
	(1, 'added', '{4107109832238986422}'),
	(0, 'removed', '{2025-01-01,1,326}'),
	(0, 'added', '{-3669962429556556910}'),
	(2, 'removed', '{2025-01-03,1,53}'),
	(2, 'added', '{3891388671093270697}');
INSERT INTO _backfill.undo_19_0 VALUES
	(0, 'removed', '{2025-01-01,3,31.5,01a2ad7a-9105-766b-aff7-85b7322dd998,4}'),
	(0, 'removed', '{2025-01-01,6,63.0,01a2ad7a-9105-766b-aff7-85b7322dd998,5}'),
	(0, 'added', '{-6365043826727063559}'),
	(1, 'removed', '{2025-01-02,4,42.0,01a2ad7a-9105-766b-aff7-85b7322dd998,2}'),
	(1, 'added', '{-1138913158628781020}'),
	(1, 'added', '{-2362363654202013013}'),
	(2, 'removed', '{2025-01-03,2,21.0,01a2ad7a-9105-766b-aff7-85b7322dd998,7}'),
	(2, 'removed', '{2025-01-03,8,84.0,01a2ad7a-9105-766b-aff7-85b7322dd998,9}'),
	(2, 'added', '{-4970822309139123209}'),
	(2, 'added', '{-451007022385452857}'),
	(2, 'added', '{-8109916958001805299}');
INSERT INTO _backfill.undo_20_0_0 VALUES
	('2025-01-01', 3, 31.5),
	('2025-01-01', 6, 63.0),
	('2025-01-01', 9, 94.5);
INSERT INTO _backfill.undo_20_0_1 VALUES
	('2025-01-02', 1, 10.5),
	('2025-01-02', 4, 42.0),
	('2025-01-02', 7, 73.5);
INSERT INTO _backfill.undo_20_0_2 VALUES
	('2025-01-03', 2, 21.0),
	('2025-01-03', 5, 52.5),
	('2025-01-03', 8, 84.0);
INSERT INTO _backfill.undo_21_0 VALUES
	(0, 'removed', '{2025-01-01,3,31.5}'),
	(0, 'removed', '{2025-01-01,6,63.0}'),
	(0, 'removed', '{2025-01-01,9,94.5}'),
	(1, 'removed', '{2025-01-02,1,10.5}'),
	(1, 'removed', '{2025-01-02,4,42.0}'),
	(1, 'removed', '{2025-01-02,7,73.5}'),
	(2, 'removed', '{2025-01-03,2,21.0}'),
	(2, 'removed', '{2025-01-03,5,52.5}'),
	(2, 'removed', '{2025-01-03,8,84.0}');
INSERT INTO _backfill.undo_22_0 VALUES
	(0, 'removed', '{2025-01-01,6,64.0,01a2ad7b-1e96-72f4-81f1-992fbd9ede40,10}'),
	(0, 'removed', '{2025-01-01,9,94.5,01a2ad7a-9105-766b-aff7-85b7322dd998,6}'),
	(0, 'added', '{6262163141167255319}'),
	(0, 'added', '{349723297760177685}'),
	(1, 'removed', '{2025-01-02,10,100,01a2ad7b-1e96-72f4-81f1-992fbd9ede40,12}'),
	(1, 'removed', '{2025-01-02,1,10.5,01a2ad7a-9105-766b-aff7-85b7322dd998,1}'),
	(1, 'removed', '{2025-01-02,7,73.5,01a2ad7a-9105-766b-aff7-85b7322dd998,3}'),
	(1, 'removed', '{2025-01-02,4,43.0,01a2ad7b-1e96-72f4-81f1-992fbd9ede40,11}'),
	(2, 'removed', '{2025-01-03,2,22.0,01a2ad7b-1e96-72f4-81f1-992fbd9ede40,14}'),
	(2, 'removed', '{2025-01-03,5,52.5,01a2ad7a-9105-766b-aff7-85b7322dd998,8}'),
	(2, 'removed', '{2025-01-03,8,85.0,01a2ad7b-1e96-72f4-81f1-992fbd9ede40,13}'),
	(1, 'added', '{174979164568448534}'),
	(1, 'added', '{8963694256909607959}'),
	(1, 'added', '{5236168929970594174}'),
	(1, 'added', '{-1130752137436223965}'),
	(2, 'added', '{-1160274136002784362}'),
	(2, 'added', '{5491148480947783794}'),
	(2, 'added', '{-2162832312077103785}');
INSERT INTO _backfill.undo_23_0 VALUES
	(0, 'removed', '{2025-01-02,10,-100,01a2ad7b-3f18-7f23-99e0-920713797a5a,21}'),
	(0, 'removed', '{2025-01-02,4,-43.0,01a2ad7b-3f18-7f23-99e0-920713797a5a,20}'),
	(0, 'removed', '{2025-01-02,1,-10.5,01a2ad7b-3f18-7f23-99e0-920713797a5a,19}'),
	(0, 'removed', '{2025-01-02,7,-73.5,01a2ad7b-3f18-7f23-99e0-920713797a5a,18}'),
	(0, 'added', '{306022195054878410}'),
	(0, 'added', '{-2362363654202013013}'),
	(0, 'added', '{4161801373647896693}'),
	(0, 'added', '{-1138913158628781020}'),
	(1, 'removed', '{2025-01-03,5,-52.5,01a2ad7b-3f18-7f23-99e0-920713797a5a,24}'),
	(1, 'removed', '{2025-01-03,8,-85.0,01a2ad7b-3f18-7f23-99e0-920713797a5a,22}'),
	(1, 'removed', '{2025-01-03,2,-22.0,01a2ad7b-3f18-7f23-99e0-920713797a5a,23}'),
	(1, 'added', '{-2439660404089173983}'),
	(1, 'added', '{-451007022385452857}'),
	(1, 'added', '{-4970822309139123209}'),
	(2, 'removed', '{2025-01-01,9,-94.5,01a2ad7b-3f18-7f23-99e0-920713797a5a,17}'),
	(2, 'removed', '{2025-01-01,6,-64.0,01a2ad7b-3f18-7f23-99e0-920713797a5a,16}'),
	(2, 'added', '{8868893829038984997}'),
	(2, 'added', '{-6365043826727063559}');
INSERT INTO _backfill.undo_2_0 VALUES
	(2, 'key', '{2}'),
	(2, 'key', '{5}'),
	(2, 'key', '{8}'),
	(1, 'key', '{1}'),
	(1, 'key', '{4}'),
	(1, 'key', '{7}'),
	(0, 'key', '{3}'),
	(0, 'key', '{6}'),
	(0, 'key', '{9}');
INSERT INTO _backfill.undo_3_0 VALUES
	(0, 'key', '{3}'),
	(0, 'key', '{6}'),
	(0, 'key', '{9}'),
	(2, 'key', '{2}'),
	(2, 'key', '{5}'),
	(2, 'key', '{8}'),
	(1, 'key', '{1}'),
	(1, 'key', '{4}'),
	(1, 'key', '{7}');
INSERT INTO _backfill.undo_4_0 VALUES
	(1, 'removed', '{2025-01-02,1,NULL}'),
	(1, 'removed', '{2025-01-02,4,NULL}'),
	(1, 'removed', '{2025-01-02,7,NULL}'),
	(1, 'key', '{1}'),
	(1, 'key', '{4}'),
	(1, 'key', '{7}'),
	(0, 'removed', '{2025-01-01,3,NULL}'),
	(0, 'removed', '{2025-01-01,6,NULL}'),
	(0, 'removed', '{2025-01-01,9,NULL}'),
	(0, 'key', '{3}'),
	(0, 'key', '{6}'),
	(0, 'key', '{9}'),
	(2, 'removed', '{2025-01-03,2,NULL}'),
	(2, 'removed', '{2025-01-03,5,NULL}'),
	(2, 'removed', '{2025-01-03,8,NULL}'),
	(2, 'key', '{2}'),
	(2, 'key', '{5}'),
	(2, 'key', '{8}');
INSERT INTO _backfill.undo_5_0 VALUES
	(0, 'key', '{3}'),
	(0, 'key', '{6}'),
	(0, 'key', '{9}'),
	(1, 'key', '{1}'),
	(1, 'key', '{4}'),
	(1, 'key', '{7}'),
	(2, 'key', '{2}'),
	(2, 'key', '{5}'),
	(2, 'key', '{8}');
INSERT INTO _backfill.windows VALUES
	('public.rewritten', 'rewritten', '2025-01-02', NULL, 1735776000000, 1735862400000, 11, 70, '0833ae021f3c790eb02354659fd5aef0', '', NULL, false, '["day", "id", "v"]', 4, NULL),
	('public.rewritten', 'rewritten', '2025-01-01', NULL, 1735689600000, 1735776000000, 11, 71, '0833ae021f3c790eb02354659fd5aef0', '', NULL, false, '["day", "id", "v"]', 2, NULL),
	('public.rewritten', 'rewritten', '2025-01-03', NULL, 1735862400000, 1735948800000, 11, 72, '0833ae021f3c790eb02354659fd5aef0', '', NULL, false, '["day", "id", "v"]', 4, NULL),
	('public.derived', 'derived', '2025-01-03', NULL, 1735862400000, 1735948800000, 11, 76, '78e33852f6f3c16647cc0ff04670593a', '', NULL, false, '["day", "id", "v"]', 1, NULL),
	('public.derived', 'derived', '2025-01-01', NULL, 1735689600000, 1735776000000, 11, 78, '78e33852f6f3c16647cc0ff04670593a', '', NULL, false, '["day", "id", "v"]', 1, NULL),
	('public.derived', 'derived', '2025-01-02', NULL, 1735776000000, 1735862400000, 11, 77, '78e33852f6f3c16647cc0ff04670593a', '', NULL, false, '["day", "id", "v"]', 1, NULL),
	('public.upserted', 'upserted', '2025-01-01', NULL, 1735689600000, 1735776000000, 12, 82, 'cfba2d504d96ab45bd2fc08b0ded889e', '', NULL, false, '["day", "id", "v"]', 2, NULL),
	('public.upserted', 'upserted', '2025-01-03', NULL, 1735862400000, 1735948800000, 12, 83, 'cfba2d504d96ab45bd2fc08b0ded889e', '', NULL, false, '["day", "id", "v"]', 4, NULL),
	('public.upserted', 'upserted', '2025-01-02', NULL, 1735776000000, 1735862400000, 12, 84, 'cfba2d504d96ab45bd2fc08b0ded889e', '', NULL, false, '["day", "id", "v"]', 4, NULL),
	('public.supplied', 'supplied', '2025-01-02', NULL, 1735776000000, 1735862400000, 13, 88, 'a148fff3c2ae22537371411a0eec5a05', '', NULL, false, '["day", "id", "v"]', 4, NULL),
	('public.supplied', 'supplied', '2025-01-03', NULL, 1735862400000, 1735948800000, 13, 89, 'a148fff3c2ae22537371411a0eec5a05', '', NULL, false, '["day", "id", "v"]', 4, NULL),
	('public.supplied', 'supplied', '2025-01-01', NULL, 1735689600000, 1735776000000, 13, 90, 'a148fff3c2ae22537371411a0eec5a05', '', NULL, false, '["day", "id", "v"]', 2, NULL),
	('public.updated', 'updated', '2025-01-02', NULL, 1735776000000, 1735862400000, 14, 94, 'a5890b24f29c6d15778dcce70072ba59', '', NULL, false, '["day", "id", "v"]', 4, NULL),
	('public.updated', 'updated', '2025-01-01', NULL, 1735689600000, 1735776000000, 14, 96, 'a5890b24f29c6d15778dcce70072ba59', '', NULL, false, '["day", "id", "v"]', 2, NULL),
	('public.updated', 'updated', '2025-01-03', NULL, 1735862400000, 1735948800000, 14, 95, 'a5890b24f29c6d15778dcce70072ba59', '', NULL, false, '["day", "id", "v"]', 4, NULL),
	('public.appended', 'appended', '2025-01-03', NULL, 1735862400000, 1735948800000, 15, 100, '5928aae51b62c9ed11d6c1226b2e6a26', '', NULL, false, '["day", "id", "v"]', 4, NULL),
	('public.appended', 'appended', '2025-01-01', NULL, 1735689600000, 1735776000000, 15, 101, '5928aae51b62c9ed11d6c1226b2e6a26', '', NULL, false, '["day", "id", "v"]', 2, NULL),
	('public.appended', 'appended', '2025-01-02', NULL, 1735776000000, 1735862400000, 15, 103, '5928aae51b62c9ed11d6c1226b2e6a26', '', NULL, false, '["day", "id", "v"]', 4, NULL),
	('public.logged', 'logged', '2025-01-03', NULL, 1735862400000, 1735948800000, 16, 106, 'bbf1660447c7e1e5617997735acfb01e', '', NULL, false, '["day", "id", "v"]', 4, NULL),
	('public.logged', 'logged', '2025-01-02', NULL, 1735776000000, 1735862400000, 16, 107, 'bbf1660447c7e1e5617997735acfb01e', '', NULL, false, '["day", "id", "v"]', 4, NULL),
	('public.logged', 'logged', '2025-01-01', NULL, 1735689600000, 1735776000000, 16, 109, 'bbf1660447c7e1e5617997735acfb01e', '', NULL, false, '["day", "id", "v"]', 2, NULL),
	('public.filed', 'filed', '2025-01-02', NULL, 1735776000000, 1735862400000, 17, 115, '10b268b357a14d7504b456e9e55a122d', '', '10a2a1d7bb5861d5e16ae5f4:1:8a9d5c93795f0adfaf3a3452', false, '["day", "id", "v"]', 4, NULL),
	('public.filed', 'filed', '2025-01-03', NULL, 1735862400000, 1735948800000, 17, 116, '10b268b357a14d7504b456e9e55a122d', '', '10a2a1d7bb5861d5e16ae5f4:1:8a9d5c93795f0adfaf3a3452', false, '["day", "id", "v"]', 4, NULL),
	('public.filed', 'filed', '2025-01-01', NULL, 1735689600000, 1735776000000, 17, 117, '10b268b357a14d7504b456e9e55a122d', '', '10a2a1d7bb5861d5e16ae5f4:1:8a9d5c93795f0adfaf3a3452', false, '["day", "id", "v"]', 2, NULL),
	('public.computed', 'computed', '2025-01-02', NULL, 1735776000000, 1735862400000, 18, 121, '5d7d8782cae2018e86214a0b08b0087b', '', NULL, false, '["day", "id", "v"]', 1, NULL),
	('public.computed', 'computed', '2025-01-01', NULL, 1735689600000, 1735776000000, 18, 122, '5d7d8782cae2018e86214a0b08b0087b', '', NULL, false, '["day", "id", "v"]', 1, NULL),
	('public.computed', 'computed', '2025-01-03', NULL, 1735862400000, 1735948800000, 18, 123, '5d7d8782cae2018e86214a0b08b0087b', '', NULL, false, '["day", "id", "v"]', 1, NULL),
	('public.swapped', 'swapped', '2025-01-03', NULL, 1735862400000, 1735948800000, 20, 133, 'e30a1c2d73a19abe52ce06f9de38969d', '', NULL, false, '["day", "id", "v"]', 4, NULL),
	('public.swapped', 'swapped', '2025-01-02', NULL, 1735776000000, 1735862400000, 20, 134, 'e30a1c2d73a19abe52ce06f9de38969d', '', NULL, false, '["day", "id", "v"]', 4, NULL),
	('public.swapped', 'swapped', '2025-01-01', NULL, 1735689600000, 1735776000000, 20, 135, 'e30a1c2d73a19abe52ce06f9de38969d', '', NULL, false, '["day", "id", "v"]', 2, NULL),
	('public.keyless', 'keyless', '2025-01-02', NULL, 1735776000000, 1735862400000, 19, 128, '6e81e56cf143ea6738c54156bf82ff53', '', NULL, false, '["day", "id", "v"]', 4, NULL),
	('public.keyless', 'keyless', '2025-01-03', NULL, 1735862400000, 1735948800000, 19, 129, '6e81e56cf143ea6738c54156bf82ff53', '', NULL, false, '["day", "id", "v"]', 4, NULL),
	('public.keyless', 'keyless', '2025-01-01', NULL, 1735689600000, 1735776000000, 19, 127, '6e81e56cf143ea6738c54156bf82ff53', '', NULL, false, '["day", "id", "v"]', 2, NULL);
INSERT INTO public.appended VALUES
	('2025-01-01', 6, 63.0),
	('2025-01-01', 3, 31.5),
	('2025-01-01', 9, 94.5),
	('2025-01-02', 4, 42.0),
	('2025-01-02', 1, 10.5),
	('2025-01-02', 7, 73.5),
	('2025-01-03', 2, 21.0),
	('2025-01-03', 5, 52.5),
	('2025-01-03', 8, 84.0),
	('2025-01-03', 11, NULL),
	('2025-01-02', 10, 100);
INSERT INTO public.computed VALUES
	('2025-01-02', 2, 669),
	('2025-01-01', 2, 326),
	('2025-01-03', 2, 53);
INSERT INTO public.derived VALUES
	('2025-01-03', 4, 248.5),
	('2025-01-01', 2, 240.5),
	('2025-01-02', 4, 317.0);
INSERT INTO public.doubled VALUES
	('2025-01-02', 1, 10.5),
	('2025-01-03', 2, 21.0),
	('2025-01-01', 3, 31.5),
	('2025-01-02', 4, 42.0),
	('2025-01-03', 5, 52.5),
	('2025-01-01', 6, 63.0),
	('2025-01-02', 7, 73.5),
	('2025-01-03', 8, 84.0),
	('2025-01-01', 9, 94.5);
INSERT INTO public.filed VALUES
	('2025-01-03', 5, 52.5),
	('2025-01-02', 1, 10.5),
	('2025-01-02', 7, 73.5),
	('2025-01-01', 9, 94.5),
	('2025-01-02', 4, 43.0),
	('2025-01-02', 10, 100),
	('2025-01-03', 8, 85.0),
	('2025-01-03', 2, 22.0),
	('2025-01-03', 11, NULL),
	('2025-01-01', 6, 64.0);
INSERT INTO public.keyless OVERRIDING SYSTEM VALUE VALUES
	('2025-01-03', 11, NULL, '01a2ad7b-1e96-72f4-81f1-992fbd9ede40', 15),
	('2025-01-02', 1, 10.5, '01a2ad7a-9105-766b-aff7-85b7322dd998', 1),
	('2025-01-02', 10, 100, '01a2ad7b-1e96-72f4-81f1-992fbd9ede40', 12),
	('2025-01-02', 7, 73.5, '01a2ad7a-9105-766b-aff7-85b7322dd998', 3),
	('2025-01-02', 4, 43.0, '01a2ad7b-1e96-72f4-81f1-992fbd9ede40', 11),
	('2025-01-03', 5, 52.5, '01a2ad7a-9105-766b-aff7-85b7322dd998', 8),
	('2025-01-03', 2, 22.0, '01a2ad7b-1e96-72f4-81f1-992fbd9ede40', 14),
	('2025-01-03', 8, 85.0, '01a2ad7b-1e96-72f4-81f1-992fbd9ede40', 13),
	('2025-01-01', 9, 94.5, '01a2ad7a-9105-766b-aff7-85b7322dd998', 6),
	('2025-01-01', 6, 64.0, '01a2ad7b-1e96-72f4-81f1-992fbd9ede40', 10);
INSERT INTO public.logged VALUES
	('2025-01-01', 3, 31.5),
	('2025-01-01', 6, 63.0),
	('2025-01-01', 9, 94.5),
	('2025-01-02', 1, 10.5),
	('2025-01-02', 4, 42.0),
	('2025-01-02', 7, 73.5),
	('2025-01-03', 2, 21.0),
	('2025-01-03', 5, 52.5),
	('2025-01-03', 8, 84.0),
	('2025-01-03', 8, 85.0),
	('2025-01-03', 2, 22.0),
	('2025-01-03', 11, NULL),
	('2025-01-02', 4, 43.0),
	('2025-01-02', 10, 100),
	('2025-01-01', 6, 64.0);
INSERT INTO public.rewritten VALUES
	('2025-01-02', 1, 10.5),
	('2025-01-02', 7, 73.5),
	('2025-01-01', 9, 94.5),
	('2025-01-03', 5, 52.5),
	('2025-01-02', 4, 43.0),
	('2025-01-02', 10, 100),
	('2025-01-01', 6, 64.0),
	('2025-01-03', 2, 22.0),
	('2025-01-03', 8, 85.0),
	('2025-01-03', 11, NULL);
INSERT INTO public.src VALUES
	('2025-01-02', 1, 10.5),
	('2025-01-03', 5, 52.5),
	('2025-01-02', 7, 73.5),
	('2025-01-01', 9, 94.5),
	('2025-01-03', 2, 22.0),
	('2025-01-02', 4, 43.0),
	('2025-01-01', 6, 64.0),
	('2025-01-03', 8, 85.0),
	('2025-01-02', 10, 100),
	('2025-01-03', 11, NULL);
INSERT INTO public.supplied VALUES
	('2025-01-01', 3, 31.5),
	('2025-01-01', 9, 94.5),
	('2025-01-03', 5, 52.5),
	('2025-01-02', 1, 10.5),
	('2025-01-02', 7, 73.5),
	('2025-01-02', 4, 43.0),
	('2025-01-02', 10, 100),
	('2025-01-03', 2, 22.0),
	('2025-01-03', 8, 85.0),
	('2025-01-03', 11, NULL),
	('2025-01-01', 6, 64.0);
INSERT INTO public.swapped_2025_01_01 VALUES
	('2025-01-01', 9, 94.5),
	('2025-01-01', 6, 64.0);
INSERT INTO public.swapped_2025_01_02 VALUES
	('2025-01-02', 1, 10.5),
	('2025-01-02', 7, 73.5),
	('2025-01-02', 4, 43.0),
	('2025-01-02', 10, 100);
INSERT INTO public.swapped_2025_01_03 VALUES
	('2025-01-03', 5, 52.5),
	('2025-01-03', 2, 22.0),
	('2025-01-03', 8, 85.0),
	('2025-01-03', 11, NULL);
INSERT INTO public.updated VALUES
	('2025-01-02', 1, 10.5),
	('2025-01-02', 7, 73.5),
	('2025-01-01', 3, 31.5),
	('2025-01-01', 9, 94.5),
	('2025-01-03', 5, 52.5),
	('2025-01-02', 4, 43.0),
	('2025-01-01', 6, 64.0),
	('2025-01-03', 2, 22.0),
	('2025-01-03', 8, 85.0);
INSERT INTO public.upserted VALUES
	('2025-01-03', 5, 52.5),
	('2025-01-02', 1, 10.5),
	('2025-01-02', 7, 73.5),
	('2025-01-01', 3, 31.5),
	('2025-01-01', 9, 94.5),
	('2025-01-01', 6, 64.0),
	('2025-01-03', 2, 22.0),
	('2025-01-03', 8, 85.0),
	('2025-01-03', 11, NULL),
	('2025-01-02', 4, 43.0),
	('2025-01-02', 10, 100);
SELECT pg_catalog.setval('_backfill.runs_run_seq', 23, true);
SELECT pg_catalog.setval('_backfill.tokens', 156, true);
SELECT pg_catalog.setval('public.keyless_serial_no_seq', 24, true);
ALTER TABLE ONLY _backfill.grids
    ADD CONSTRAINT grids_pkey PRIMARY KEY (root);
ALTER TABLE ONLY _backfill.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY _backfill.plans
    ADD CONSTRAINT plans_pkey PRIMARY KEY (run, step, ordinal);
ALTER TABLE ONLY _backfill.receipts
    ADD CONSTRAINT receipts_pkey PRIMARY KEY (run, step, ordinal);
ALTER TABLE ONLY _backfill.runs
    ADD CONSTRAINT runs_load_id_key UNIQUE (load_id);
ALTER TABLE ONLY _backfill.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (run);
ALTER TABLE ONLY _backfill.steps
    ADD CONSTRAINT steps_pkey PRIMARY KEY (run, step);
ALTER TABLE ONLY _backfill.suppliers
    ADD CONSTRAINT suppliers_pkey PRIMARY KEY (root, pipeline, key_hash, label);
ALTER TABLE ONLY _backfill.windows
    ADD CONSTRAINT windows_pkey PRIMARY KEY (label, root, pipeline);
ALTER TABLE ONLY public.swapped
    ADD CONSTRAINT swapped_pkey PRIMARY KEY (day, id);
ALTER TABLE ONLY public.swapped_2025_01_01
    ADD CONSTRAINT swapped_2025_01_01_pkey PRIMARY KEY (day, id);
ALTER TABLE ONLY public.swapped_2025_01_02
    ADD CONSTRAINT swapped_2025_01_02_pkey PRIMARY KEY (day, id);
ALTER TABLE ONLY public.swapped_2025_01_03
    ADD CONSTRAINT swapped_2025_01_03_pkey PRIMARY KEY (day, id);
CREATE INDEX receipts_root_published_idx ON _backfill.receipts USING btree (root, published);
CREATE INDEX runs_run_id_idx ON _backfill.runs USING btree (run_id);
CREATE INDEX steps_pipeline_idx ON _backfill.steps USING btree (pipeline);
CREATE INDEX undo_10_0_ordinal_idx ON _backfill.undo_10_0 USING btree (ordinal);
CREATE INDEX undo_11_0_ordinal_idx ON _backfill.undo_11_0 USING btree (ordinal);
CREATE INDEX undo_11_1_ordinal_idx ON _backfill.undo_11_1 USING btree (ordinal);
CREATE INDEX undo_12_0_ordinal_idx ON _backfill.undo_12_0 USING btree (ordinal);
CREATE INDEX undo_13_0_ordinal_idx ON _backfill.undo_13_0 USING btree (ordinal);
CREATE INDEX undo_14_0_ordinal_idx ON _backfill.undo_14_0 USING btree (ordinal);
CREATE INDEX undo_15_0_ordinal_idx ON _backfill.undo_15_0 USING btree (ordinal);
CREATE INDEX undo_16_0_ordinal_idx ON _backfill.undo_16_0 USING btree (ordinal);
CREATE INDEX undo_17_0_ordinal_idx ON _backfill.undo_17_0 USING btree (ordinal);
CREATE INDEX undo_18_0_ordinal_idx ON _backfill.undo_18_0 USING btree (ordinal);
CREATE INDEX undo_19_0_ordinal_idx ON _backfill.undo_19_0 USING btree (ordinal);
CREATE INDEX undo_1_0_ordinal_idx ON _backfill.undo_1_0 USING btree (ordinal);
CREATE INDEX undo_1_1_ordinal_idx ON _backfill.undo_1_1 USING btree (ordinal);
CREATE INDEX undo_20_0_ordinal_idx ON _backfill.undo_20_0 USING btree (ordinal);
CREATE INDEX undo_21_0_ordinal_idx ON _backfill.undo_21_0 USING btree (ordinal);
CREATE INDEX undo_22_0_ordinal_idx ON _backfill.undo_22_0 USING btree (ordinal);
CREATE INDEX undo_23_0_ordinal_idx ON _backfill.undo_23_0 USING btree (ordinal);
CREATE INDEX undo_2_0_ordinal_idx ON _backfill.undo_2_0 USING btree (ordinal);
CREATE INDEX undo_3_0_ordinal_idx ON _backfill.undo_3_0 USING btree (ordinal);
CREATE INDEX undo_4_0_ordinal_idx ON _backfill.undo_4_0 USING btree (ordinal);
CREATE INDEX undo_5_0_ordinal_idx ON _backfill.undo_5_0 USING btree (ordinal);
CREATE INDEX undo_6_0_ordinal_idx ON _backfill.undo_6_0 USING btree (ordinal);
CREATE INDEX undo_7_0_ordinal_idx ON _backfill.undo_7_0 USING btree (ordinal);
CREATE INDEX undo_8_0_ordinal_idx ON _backfill.undo_8_0 USING btree (ordinal);
CREATE INDEX undo_9_0_ordinal_idx ON _backfill.undo_9_0 USING btree (ordinal);
CREATE INDEX windows_root_pipeline_coalesce_coalesce1_idx ON _backfill.windows USING btree (root, pipeline, COALESCE(key, ''::text), COALESCE(lo, (0)::numeric)) WHERE (token IS NOT NULL);
ALTER INDEX public.swapped_pkey ATTACH PARTITION public.swapped_2025_01_01_pkey;
ALTER INDEX public.swapped_pkey ATTACH PARTITION public.swapped_2025_01_02_pkey;
ALTER INDEX public.swapped_pkey ATTACH PARTITION public.swapped_2025_01_03_pkey;
