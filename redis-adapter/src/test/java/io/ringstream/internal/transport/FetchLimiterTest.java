package io.ringstream.internal.transport;

import static io.ringstream.internal.transport.FetchLimiter.BYTES_PER_ROUND_TRIP_MILLI;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.RingstreamException;
import io.ringstream.internal.concurrent.EventLoop;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FetchLimiterTest {
    private final List<CompletableFuture<EntryPage>> startedReads = new ArrayList<>();
    private long clockMicros;

    private final FetchLimiter limiter = new FetchLimiter(new EventLoop() {
        @Override
        public void execute(Runnable task) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void schedule(long delayMillis, Runnable task) {
            throw new UnsupportedOperationException();
        }

        @Override
        public long nowMicros() {
            return clockMicros;
        }

        @Override
        public RandomGenerator getRandom() {
            throw new UnsupportedOperationException();
        }
    });

    @Test
    void lowLatencyNodeHasTheMinimumInFlightAndBlocksNoOtherNode() {
        List<CompletableFuture<EntryPage>> pages = submitReads("node", 10, BYTES_PER_ROUND_TRIP_MILLI / 2);
        assertEquals(2, startedReads.size());

        startedReads.get(0).complete(EntryPage.EMPTY);

        assertEquals(EntryPage.EMPTY, pages.get(0).getNow(null));
        assertEquals(3, startedReads.size());
        submitReads("other", 1, 100 * BYTES_PER_ROUND_TRIP_MILLI);
        assertEquals(4, startedReads.size());
    }

    @Test
    void bytesInFlightGrowWithTheRoundTripTime() {
        submitReads("node", 100, BYTES_PER_ROUND_TRIP_MILLI);
        clockMicros += 30_000;

        startedReads.get(0).complete(EntryPage.EMPTY);

        assertEquals(1 + 30, startedReads.size());
    }

    @Test
    void queuedTransfersFailWhenTheNodeDoesNotRespond() {
        List<CompletableFuture<EntryPage>> pages = submitReads("node", 5, BYTES_PER_ROUND_TRIP_MILLI);

        startedReads.get(0).completeExceptionally(createNoResponseError());

        assertTrue(pages.stream().allMatch(CompletableFuture::isCompletedExceptionally));
        assertEquals(1, startedReads.size());
    }

    @Test
    void queuedTransfersSurviveAFailureThatIsNotTheNodes() {
        List<CompletableFuture<EntryPage>> pages = submitReads("node", 2, BYTES_PER_ROUND_TRIP_MILLI);

        startedReads
                .get(0)
                .completeExceptionally(
                        new RingstreamException(RingstreamException.Reason.NOT_FOUND, "stream was deleted"));

        assertFalse(pages.get(1).isDone());
        assertEquals(2, startedReads.size());
    }

    @Test
    void lostConnectionHalvesTheLimitOnceDownToTheMinimum() {
        submitReads("node", 2, BYTES_PER_ROUND_TRIP_MILLI / 2);
        List.copyOf(startedReads).forEach(reply -> reply.completeExceptionally(createNoResponseError()));
        assertEquals(BYTES_PER_ROUND_TRIP_MILLI, limiter.getLimitBytes("node"));
        assertEquals(FetchLimiter.MAX_REPLY_BYTES, limiter.getLimitBytes("other"));

        for (int failureCount = 1; failureCount < 10; failureCount++) {
            submitReads("node", 1, 100);
            startedReads.getLast().completeExceptionally(createNoResponseError());
            assertEquals(
                    Math.max(FetchLimiter.MIN_REPLY_BYTES, BYTES_PER_ROUND_TRIP_MILLI >> failureCount),
                    limiter.getLimitBytes("node"));
        }
    }

    @Test
    void loweredLimitBoundsTheBytesInFlightUntilItRecovers() {
        submitReads("node", 1, 100);
        startedReads.removeLast().completeExceptionally(createNoResponseError());

        submitReads("node", 3, BYTES_PER_ROUND_TRIP_MILLI * 2 / 5);
        assertEquals(2, startedReads.size());

        clockMicros += 2 * 1000 * FetchLimiter.RECOVERY_INTERVAL_MILLIS;
        assertEquals(FetchLimiter.MAX_REPLY_BYTES, limiter.getLimitBytes("node"));
    }

    @Test
    void everyTransferCompletesForAnyOrderOfReplies() {
        for (int seed = 0; seed < 200; seed++) {
            var random = new Random(seed);
            List<CompletableFuture<EntryPage>> pages = new ArrayList<>();
            for (int step = 0; step < 50 || !startedReads.isEmpty(); step++) {
                if (step < 50) {
                    pages.addAll(
                            submitReads("node" + random.nextInt(2), random.nextInt(4), 1 + random.nextInt(1 << 20)));
                }
                clockMicros += random.nextInt(2000);
                if (!startedReads.isEmpty()) {
                    CompletableFuture<EntryPage> reply = startedReads.remove(random.nextInt(startedReads.size()));
                    assertTrue(
                            random.nextInt(8) == 0
                                    ? reply.completeExceptionally(createNoResponseError())
                                    : reply.complete(EntryPage.EMPTY));
                }
            }
            assertTrue(pages.stream().allMatch(CompletableFuture::isDone), "seed " + seed);
        }
    }

    private List<CompletableFuture<EntryPage>> submitReads(String address, int readCount, int bytes) {
        return Stream.generate(() -> limiter.submit(address, bytes, () -> {
                    var reply = new CompletableFuture<EntryPage>();
                    startedReads.add(reply);
                    return reply;
                }))
                .limit(readCount)
                .toList();
    }

    private static NodeException createNoResponseError() {
        return new NodeException("node", NodeException.Kind.NO_RESPONSE, true, "did not respond");
    }
}
