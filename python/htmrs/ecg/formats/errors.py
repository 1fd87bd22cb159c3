from htmrs.formats.errors import naming, plain_errors

__all__ = ["naming", "plain_errors"]
