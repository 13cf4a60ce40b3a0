"""The usage and tool uses of the Messages API, as transcripts and request logs record them."""
