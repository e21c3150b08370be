"""The original engine behind just enough Flight SQL for a client to query it."""

import contextlib

import beacondb
from pyarrow import flight


def fields(message):
    """Those of a protobuf message that has only strings."""
    found, position = {}, 0
    while position < len(message):
        number, size, shift = message[position] >> 3, 0, 0
        while True:
            position += 1
            size, shift = size | (message[position] & 127) << shift, shift + 7
            if message[position] < 128:
                break
        found[number] = message[position + 1 : position + 1 + size]
        position += 1 + size
    return found


class OriginalServer(flight.FlightServerBase):
    def __init__(self, root):
        super().__init__("grpc://127.0.0.1:0")
        self.engine = beacondb.connect(datasets=str(root))
        self.received = []
        self.rows_sent = 0

    def get_flight_info(self, _context, descriptor):
        return flight.FlightInfo(
            None, descriptor, [flight.FlightEndpoint(fields(fields(descriptor.command)[2])[1], [])]
        )

    def do_get(self, _context, ticket):
        self.received.append(ticket.ticket.decode())
        try:
            table = self.engine.sql(self.received[-1]).arrow()
        except beacondb.Error as error:
            raise flight.FlightInternalError(str(error)[:1000]) from None
        self.rows_sent += table.num_rows
        return flight.RecordBatchStream(table)


@contextlib.contextmanager
def original_server(root):
    with OriginalServer(root) as server:
        yield server
