price        = 10
failure_rate = 0
