import htmrs.compat

htmrs.compat.install()
