CREATE INDEX subagents_by_parent ON sessions (origin ->> 'session') WHERE origin ->> 'kind' = 'subagent';
