## Files and diffs

files = { $count } { $count ->
        [one] file
       *[other] files
    }
files-changed = { $count } { $count ->
        [one] file
       *[other] files
    } changed
files-more = { $count } more
file-added = New
file-deleted = Deleted
file-renamed = Was { $from }
diff-of = Diff of { $path }
diff-previous = Previous change
diff-next = Next change
diff-split = Side by side
diff-gap = { $count } unchanged { $count ->
        [one] line
       *[other] lines
    }
diff-no-newline = no line ending
diff-same = The content is the same.
diff-empty = The file is empty.
diff-binary = Binary file, { $size }
diff-before = Before
diff-after = After
diff-unknown = No checkpoint holds one of the two versions.
diff-pruned = This version was pruned.
diff-mode = The mode changes from { $from } to { $to }.
diff-link = A symbolic link.
diff-folder = A folder.

## Panels

changes = Changes
changes-empty = No changes yet
changes-empty-text = What the agent does to your files in this session adds up here.
coverage = Coverage
coverage-empty = No checkpoint yet
coverage-empty-text = The first one is taken when the agent starts work in this folder.
coverage-files = Files protected
coverage-checkpoints = Checkpoints
coverage-size = On disk
coverage-uncovered = Not protected
coverage-uncovered-text = A rewind cannot bring these back.
coverage-complete = Nothing. Checkpoints cover the whole folder.
uncovered-rebuildable = Ignored, and a build makes it again
uncovered-over-budget = Ignored, and too large to keep
uncovered-too-large = Too large to keep
uncovered-excluded = Excluded by .coppiceignore
uncovered-unreadable = Cannot be read
uncovered-special = Not a file, link or folder
uncovered-reserved = Git’s or Coppice’s own data
