"""Works in the interpreter and its extensions until it is ended."""
import decimal
import json
import re

while True:
    json.loads(json.dumps([re.sub("1", "x", str(decimal.Decimal(i) / 7)) for i in range(300)]))
