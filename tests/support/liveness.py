import psutil


def ended(process):
    """A container's first process may never reap an orphan, so a zombie counts."""
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
