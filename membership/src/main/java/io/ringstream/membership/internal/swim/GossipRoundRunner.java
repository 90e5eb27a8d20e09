package io.ringstream.membership.internal.swim;

import io.ringstream.membership.internal.codec.FrameSender;
import io.ringstream.proto.Gossip.Frame;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/**
 * Runs scalecube's gossip rounds and batches their output. By default scalecube runs rounds even with nothing to
 * disseminate, and sends each gossip message separately. Here rounds run only while {@code remainingRounds > 0}, and
 * the messages of a round for one member share a frame.
 */
final class GossipRoundRunner implements FrameSender {
    /** Keeps a frame below {@code Limits.MAX_FRAME_BYTES} even with ids of the maximum length. */
    private static final int MAX_MESSAGES_PER_FRAME = 1024;

    private final ManualScheduler scheduler;
    private final FrameSender frameSender;
    private final LongSupplier intervalMillis;
    private final Map<String, Frame.Builder> batches = new HashMap<>();

    private int remainingRounds;

    GossipRoundRunner(ManualScheduler scheduler, FrameSender frameSender, LongSupplier intervalMillis) {
        this.scheduler = scheduler;
        this.frameSender = frameSender;
        this.intervalMillis = intervalMillis;
    }

    void scheduleRounds(int roundCount) {
        if (remainingRounds == 0) {
            scheduleRound();
        }
        remainingRounds = Math.max(remainingRounds, roundCount);
    }

    @Override
    public void send(String address, Frame frame) {
        Frame.Builder batch = batches.computeIfAbsent(address, _ -> Frame.newBuilder());
        if (batch.mergeFrom(frame).getGossipBatchBuilder().getMessagesCount() >= MAX_MESSAGES_PER_FRAME) {
            frameSender.send(address, batch.build());
            batches.remove(address);
        }
    }

    private void scheduleRound() {
        scheduler.schedule(this::runRound, intervalMillis.getAsLong(), TimeUnit.MILLISECONDS);
    }

    private void runRound() {
        if (--remainingRounds > 0) {
            scheduleRound();
        }
        scheduler.runPeriodicTask();
        batches.forEach((address, batch) -> frameSender.send(address, batch.build()));
        batches.clear();
    }
}
