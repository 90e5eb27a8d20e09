package io.ringstream.membership.internal.swim;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.membership.internal.timing.Timeouts;
import io.ringstream.proto.Gossip.Frame;
import io.ringstream.proto.Gossip.Identity;
import io.ringstream.proto.Gossip.MemberStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Tests scalecube's pings and gossip through the adapter, with all members on one thread. */
class ScalecubeAdapterTest implements ScalecubeAdapter.Listener {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);
    private static final Identity A =
            Identity.newBuilder().setId("a").setAddress("a:1").build();
    private static final Identity B =
            Identity.newBuilder().setId("b").setAddress("b:1").build();

    private final ScheduledThreadPoolExecutor eventLoop = new ScheduledThreadPoolExecutor(1);
    private final List<MemberStatus.State> pingOutcomes = new CopyOnWriteArrayList<>();
    private final List<Frame> sentFrames = new CopyOnWriteArrayList<>();
    private final List<MemberStatus> receivedGossip = new CopyOnWriteArrayList<>();
    private final ScalecubeAdapter receiver = new ScalecubeAdapter(
            B, new Timeouts(1), () -> 100, eventLoop, (address, frame) -> this.sender.onPing(frame.getPing()));
    private final ScalecubeAdapter sender =
            new ScalecubeAdapter(A, new Timeouts(1), () -> 100, eventLoop, (address, frame) -> {
                if (frame.hasGossipBatch()) {
                    sentFrames.add(frame);
                    receiver.onGossipBatch(frame.getGossipBatch(), A);
                } else {
                    receiver.onPing(frame.getPing());
                }
            });

    @AfterEach
    void stop() {
        eventLoop.shutdownNow();
    }

    @Test
    void gossipIsBatchedDeliveredOnceAndStopsWhenIdle() {
        eventLoop.setRemoveOnCancelPolicy(true);
        eventLoop.execute(() -> {
            sender.start(this);
            receiver.start(this);
            sender.addMember(B);
        });
        for (int burst = 1; burst <= 2; burst++) {
            int expected = 50 * burst;
            eventLoop.execute(() -> {
                for (int i = 0; i < 50; i++) {
                    sender.spreadGossip(
                            MemberStatus.newBuilder().setId("member-" + i).build());
                }
            });
            await().atMost(TIMEOUT).until(() -> receivedGossip.size() >= expected);
            await().pollInterval(Duration.ofMillis(7))
                    .atMost(TIMEOUT)
                    .until(() -> eventLoop
                            .submit(() -> eventLoop.getQueue().isEmpty())
                            .get());
            assertEquals(expected, receivedGossip.size());
        }
        assertTrue(sentFrames.size() <= 8, sentFrames.size() + " frames");
        eventLoop.execute(sender::pingNextMember);
        await().atMost(TIMEOUT).until(() -> pingOutcomes.contains(MemberStatus.State.ALIVE));
    }

    @Test
    void targetedPingPreservesRoundRobinOrder() throws Exception {
        List<String> targets = new ArrayList<>();
        ScalecubeAdapter scalecube = new ScalecubeAdapter(
                A, new Timeouts(100), () -> 100, eventLoop, (address, frame) -> targets.add(address));
        eventLoop.submit(() -> scalecube.start(this)).get();
        List<Identity> members = IntStream.range(0, 6)
                .mapToObj(i -> Identity.newBuilder()
                        .setId("m" + i)
                        .setAddress("m" + i + ":1")
                        .build())
                .toList();
        eventLoop.submit(() -> members.forEach(scalecube::addMember)).get();

        for (int i = 0; i < 6; i++) {
            eventLoop.submit(scalecube::pingNextMember).get();
            eventLoop.submit(() -> scalecube.pingMember(members.get(2))).get();
            assertEquals("m2:1", targets.remove(targets.size() - 1));
        }

        assertEquals(6, Set.copyOf(targets).size(), targets::toString);
    }

    @Override
    public void onPingResult(String id, MemberStatus.State outcome) {
        pingOutcomes.add(outcome);
    }

    @Override
    public void onGossip(MemberStatus status, String fromAddress) {
        receivedGossip.add(status);
    }
}
