package io.ringstream.internal.transport;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InFlightRequestsTest {
    private static final long TICK_MILLIS = 100;
    private static final long TIMEOUT_MILLIS = 2000;

    /** Has a transfer time of 1,000 ms. */
    private static final long LARGE_REQUEST_BYTES = 128_000;

    @ParameterizedTest
    @CsvSource({"CONNECTING, 8100", "IDENTIFYING, 2100", "READY, 3100"})
    void timeoutDependsOnConnectionState(ConnectionState state, long expectedMillis) {
        assertEquals(expectedMillis, measureTimeout(createWithRequest(0, LARGE_REQUEST_BYTES), state));
    }

    @Test
    void connectionWithoutRequestsNeverTimesOut() {
        var requests = new InFlightRequests(0);
        var reply = new CompletableFuture<Void>();
        requests.add(reply, TIMEOUT_MILLIS, () -> 0);
        requests.remove(reply);

        assertFalse(requests.advanceIdleTime(100 * TIMEOUT_MILLIS, ConnectionState.READY));
        assertFalse(requests.hasWaitedFor(0));
        requests.add(reply, TIMEOUT_MILLIS, () -> 0);
        assertEquals(2100, measureTimeout(requests, ConnectionState.READY));
    }

    @Test
    void activityRestartsTimeoutButAnotherRequestDoesNot() {
        InFlightRequests requests = createWithRequest(0, 0);
        assertFalse(requests.advanceIdleTime(1500, ConnectionState.READY));
        requests.recordActivity();
        assertFalse(requests.advanceIdleTime(1500, ConnectionState.READY));

        requests.add(new CompletableFuture<Void>(), TIMEOUT_MILLIS, () -> 0);

        assertEquals(600, measureTimeout(requests, ConnectionState.READY));
    }

    @Test
    void extensionDoublesWithEachWriteTimeoutUpToLimit() {
        List<Long> timeouts = new ArrayList<>();
        int writeTimeoutCount = 0;
        for (int attempt = 0; attempt < 6; attempt++) {
            InFlightRequests requests = createWithRequest(writeTimeoutCount, LARGE_REQUEST_BYTES);
            timeouts.add(measureTimeout(requests, ConnectionState.READY));
            writeTimeoutCount = requests.getWriteTimeoutCount();
        }

        assertEquals(List.of(3100L, 4100L, 6100L, 10_100L, 18_100L, 18_100L), timeouts);
    }

    @Test
    void timeoutOfSmallRequestResetsWriteTimeoutCount() {
        InFlightRequests requests = createWithRequest(3, 100);

        assertEquals(2100, measureTimeout(requests, ConnectionState.READY));
        assertEquals(0, requests.getWriteTimeoutCount());
    }

    private static InFlightRequests createWithRequest(int writeTimeoutCount, long requestBytes) {
        var requests = new InFlightRequests(writeTimeoutCount);
        requests.add(new CompletableFuture<Void>(), TIMEOUT_MILLIS, () -> requestBytes);
        return requests;
    }

    private static long measureTimeout(InFlightRequests requests, ConnectionState state) {
        for (long elapsedMillis = TICK_MILLIS; elapsedMillis < 60_000; elapsedMillis += TICK_MILLIS) {
            if (requests.advanceIdleTime(TICK_MILLIS, state)) {
                return elapsedMillis;
            }
        }
        throw new AssertionError("the connection did not time out");
    }
}
