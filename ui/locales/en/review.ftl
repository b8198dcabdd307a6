review = Review
files-to-review = { $count } { $count ->
        [one] file
       *[other] files
    } to review
open-review = Open review
review-range = What to review
review-new = Not approved
review-all = All changes
review-empty = Nothing to review
review-empty-text = Whatever changes from here on waits for you here.
review-empty-all = The files are as in the last commit, or without git, as in the first checkpoint.
review-no-session = Open a session first
review-no-session-text = Your comments go to a session’s agent.
review-unlisted = { $count } { $count ->
        [one] more file is
       *[other] more files are
    } not listed yet
approve-file = Approve file
approve-all = Approve & checkpoint
approve-listed = Approve { $count } of { $total }
feedback = Feedback
feedback-placeholder = Feedback for the agent. Point at a line to comment on it.
send-feedback = Send feedback
feedback-sent = Sent to the agent
comments = Line comments
comment-on = Comment on line { $line }
comment-on-removed = Comment on removed line { $line }
comment-at = Comment at { $place }
comment-placeholder = What should change here?
comment-remove = Remove the comment
