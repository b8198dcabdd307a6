repair-open = Repair…
repair-title = Repair the stored data
repair-text = Coppice keeps a copy of each damaged database, and builds a new one from everything that can still be read. Running turns stop first. The files in your folders are not touched.
repair-start = Repair
repair-none = No database is damaged.
