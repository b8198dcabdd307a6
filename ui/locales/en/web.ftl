plugin-web = Web
plugin-web-summary = Lets the agent fetch pages, and search through a service that you set up.
tool-web_fetch = Fetch
tool-web_search = Search the web
web-search = Web search
web-search-text = The agent’s queries go to the service that you choose. Fetching a page needs none.
web-service = Search service
web-in-use = Using { $name }
web-off = Not set up
web-address = Address
web-works = It works: { $count ->
    [one] 1 result
   *[other] { $count } results
}
web-forget = Stop using it
web-try = Try a search
web-results = { $count ->
    [one] 1 result
   *[other] { $count } results
}
