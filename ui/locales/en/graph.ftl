graph-zoom-in = Zoom in
graph-zoom-out = Zoom out
graph-fit = Fit to view
graph-centre = Centre on the selection
graph-expand = Expand { $name }
graph-collapse = Collapse { $name }
graph-keys = Arrow keys pan, and with Shift move the selection. + and - zoom, F fits, C centres, Space collapses, Enter opens.
