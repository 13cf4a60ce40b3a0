"""The identity of a client process."""


def get_process_key(process_id: int) -> str:
    """Return the id with the process's start time, which distinguishes a reused id."""
    import psutil

    try:
        return f"{process_id} {psutil.Process(process_id).create_time():.2f}"
    except psutil.Error, OverflowError:
        return f"{process_id} {psutil.boot_time():.0f}"


def is_process_running(process_key: str) -> bool:
    import psutil

    process_id = int(process_key.partition(" ")[0])
    try:
        return psutil.pid_exists(process_id) and get_process_key(process_id) == process_key
    except OverflowError:
        return False
