-- `conversation_summaries.db`. The columns are agy's; the wording of its statements is not known.
-- After any edit: rm summaries.db && sqlite3 summaries.db <summaries.sql
PRAGMA page_size = 1024;
CREATE TABLE conversation_summaries (
  conversation_id text PRIMARY KEY,
  title text DEFAULT '',
  preview text,
  step_count integer,
  last_modified_time datetime,
  workspace_uris text,
  status text DEFAULT '',
  source text DEFAULT '',
  project_id text,
  agent_name text DEFAULT '',
  parent_conversation_id text DEFAULT '',
  nesting_depth integer DEFAULT 0,
  battle_id text DEFAULT '',
  winning_conversation_id text DEFAULT '',
  not_fully_idle numeric DEFAULT false,
  killed numeric DEFAULT false,
  last_user_input_time datetime,
  last_user_input_step_index integer DEFAULT -1,
  app_data_dir text
);
CREATE INDEX idx_conversation_summaries_last_modified_time ON conversation_summaries (last_modified_time);
CREATE INDEX idx_conversation_summaries_last_user_input_time ON conversation_summaries (last_user_input_time);
