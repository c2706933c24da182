"""Reply with the number of this process's CPU clocks that cannot be read."""

import json
import os
import threading
import time

clock_ids = [~os.getpid() << 3 | 2, time.pthread_getcpuclockid(threading.get_ident())]
readings = [time.process_time(), time.thread_time(), *map(time.clock_gettime, clock_ids)]
input()
print(json.dumps({"failures": sum(reading <= 0 for reading in readings)}))
