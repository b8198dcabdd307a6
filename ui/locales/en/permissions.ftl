permission-auto = Auto
permission-auto-text = Rules check every command, and refuse the dangerous ones
approval-external = Another program would act, and a rewind cannot undo what it does.
approval-network = This would fetch a page, and the network is switched off.
approval-undecided = No rule allows this yet.
approval-private-address = This address is on this machine or its local network.
