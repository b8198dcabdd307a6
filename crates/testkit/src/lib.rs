//! A scripted model, scratch workspaces and a window driver.
