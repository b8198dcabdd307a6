plugin-lookup = Session search
plugin-lookup-summary = Searches the text of all sessions, and marks them.
command-search = Search the messages of all sessions
command-pin = Keep this session at the top of the list
command-unread = Mark this session as unread
command-archive = Take this session off the list
lookup-messages = Messages
lookup-nothing = No message matches
lookup-no-titles = No title matches
lookup-more = Show more
lookup-also-in = { $count ->
    [1] Also in 1 other session
   *[other] Also in { $count } other sessions
}
session-pin = Pin
session-unpin = Unpin
session-unread = Unread
session-mark-read = Mark as read
session-mark-unread = Mark as unread
session-fork = Fork
sessions-all = Sessions
sessions-pinned = Pinned
sessions-others = Others
sessions-options = View options
sessions-view = View
sessions-grouped = By workspace
sessions-flat = In one list
sessions-order = Order
sessions-by-time = Last updated
sessions-manual = Manual
sessions-manual-text = Drag a session, or press Alt+↑ or Alt+↓
