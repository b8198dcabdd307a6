race = Race
race-new = New race
race-new-text = Run one prompt in several worktrees at once, then keep the best result.
race-this-message = Race this message
race-from-here = Race from here
race-prompt = Prompt
race-prompt-hint = What should each of them do?
race-entrants = Entrants
race-add-entrant = Add an entrant
race-remove-entrant = Remove this entrant
race-check = Check command
race-check-hint = Optional, such as npm test
race-start = Start the race
race-compare = Compare
race-time = Time
race-tokens = Tokens
race-files = { $count } { $count ->
        [one] file
       *[other] files
    }
race-check-waiting = Not checked yet
race-check-running = Checking
race-check-passed = Check passed
race-check-failed = Check failed
race-check-again = Run the check
race-pick = Apply as winner
