"""Arrays in, arrays out: the tables, the matching rule and the scores. Nothing here touches a file."""
