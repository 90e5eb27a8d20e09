package io.ringstream.testkit;

import static java.nio.file.StandardOpenOption.APPEND;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HistoryTest {
    private Path file;
    private History history;
    private HistoryCheck check;

    @BeforeEach
    void storeOneRecord(@TempDir Path directory) {
        file = directory.resolve("history");
        history = new History(file);
        check = new HistoryCheck(file);
        history.published("app", 0, "k");
        history.outcome("app", 0, Ledger.Outcome.STORED);
    }

    @AfterEach
    void close() {
        history.close();
        check.close();
    }

    @Test
    void undeliveredRecordIsReportedAsLost() {
        assertCheckFails("lost: 1");
    }

    @Test
    void consumerFaultPermitsOneRedelivery() {
        deliverTo("a");
        history.disturbed("a");
        deliverTo("b");
        check.assertClean("billing");

        deliverTo("c");
        assertCheckFails("to b and then to c");
    }

    @Test
    void consumerFaultDoesNotPermitEarlierRedelivery() {
        deliverTo("a");
        deliverTo("b");
        history.disturbed("a");
        assertCheckFails("to a and then to b");
    }

    @Test
    void consumerFaultDoesNotPermitRedeliveryAfterRecovery() {
        history.disturbed("a");
        history.recovered("a");
        deliverTo("a");
        deliverTo("b");
        assertCheckFails("to a and then to b");
    }

    @Test
    void pausedConsumerMayCompleteInFlightRecord() {
        history.disturbed("a");
        deliverTo("b");
        deliverTo("a");
        check.assertClean("billing");
    }

    @Test
    void truncatedOutcomeBecomesUnknownAfterProducerExit() throws IOException {
        history.published("app", 1, "k");
        Files.writeString(file, "\no app 1 STOR", APPEND);
        assertEquals(1, check.ledger().pending());

        history.addComment("killed; not restarted");
        history.recordExit("app");
        assertEquals(1, check.ledger().report("billing").unknown());
        assertEquals(0, check.countFailedPublishes());
    }

    @Test
    void parsesEventsAcrossBufferBoundary() {
        for (int sequence = 1; sequence <= 10_000; sequence++) {
            history.published("app", sequence, "k");
            history.outcome("app", sequence, Ledger.Outcome.NOT_WRITTEN);
        }
        assertEquals(10_000, check.countFailedPublishes());
    }

    private void deliverTo(String consumer) {
        history.delivered("billing", consumer, "app", 0, "k");
    }

    private void assertCheckFails(String expectedMessage) {
        String message = assertThrows(AssertionError.class, () -> check.assertClean("billing"))
                .getMessage();
        assertTrue(message.contains(expectedMessage), message);
    }
}
