entries-this-folder = This folder
entries-untrusted = Not trusted
entries-review = Review
entries-file = File
entries-reload = Read the files again
