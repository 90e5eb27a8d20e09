package io.ringstream.it.streams;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.ringstream.Group;
import io.ringstream.RecordId;
import io.ringstream.RecordStream;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.Start;
import io.ringstream.Tail;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class StartTimeTest extends SharedClusterTest {
    private static final String EXPECTED_MESSAGE = "is in the future";

    @Test
    void futureStartTimeIsRejectedWithoutChanges() {
        RecordStream stream = createStream(2);
        Group existing = stream.group("existing");
        existing.create();
        add(stream, "A1");

        for (Instant time : List.of(Instant.now().plus(Duration.ofHours(1)), Instant.MAX)) {
            Start start = Start.at(time);
            assertFails(Reason.CONFLICT, () -> stream.tail(start), EXPECTED_MESSAGE, time.toString());
            assertFails(Reason.CONFLICT, () -> existing.reset(start), EXPECTED_MESSAGE);
            assertFails(Reason.CONFLICT, stream.group("new").startAt(start)::create, EXPECTED_MESSAGE);
            assertFails(Reason.CONFLICT, stream.group("new").startAt(start)::pull, EXPECTED_MESSAGE);
        }

        assertEquals(List.of("existing"), stream.describe().groups());
        assertEquals(1, existing.describe().lag());
    }

    @Test
    void futureStartTimeIsRejectedBeforeStreamExists() {
        RecordStream stream = clientA.stream(generateStreamName());
        Start start = Start.at(Instant.now().plus(Duration.ofHours(1)));

        assertFails(Reason.CONFLICT, () -> stream.tail(start), EXPECTED_MESSAGE);
        assertFails(Reason.CONFLICT, stream.group("billing").startAt(start)::pull, EXPECTED_MESSAGE);
    }

    @Test
    void startTimeWithinClockSkewIsAwaited() {
        RecordStream stream = createStream(2);
        add(stream, "A1");
        Instant time = Instant.now().plusSeconds(1);

        try (Tail tail = stream.tail(Start.at(time))) {
            RecordId id = add(stream, "A2").getFirst();

            assertFalse(id.millis() < time.toEpochMilli(), () -> id + " is before " + time.toEpochMilli());
            assertEquals(id, SequencedRecords.poll(tail, 1).getFirst().id());
        }
    }
}
