package io.ringstream.membership;

import com.google.protobuf.InvalidProtocolBufferException;
import io.ringstream.membership.internal.codec.FrameCodec;
import io.ringstream.membership.internal.swim.MessageConverterFixture;
import io.ringstream.membership.internal.transport.InboundFixture;
import io.ringstream.proto.Gossip.Frame;
import io.ringstream.proto.Gossip.Identity;
import java.util.List;

/** The Jazzer target. It treats the input as a byte stream, as an identity, and as a frame for a running protocol. */
public final class DecoderFuzzer {
    private static final Frame PEER_JOIN_FRAME = SampleFrames.parse(
            "state_update {members {status {id: 'peer' state: ALIVE} metadata {address: '127.0.0.1:2'}}}");

    private DecoderFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) {
        InboundFixture.checkAsStream(input);
        InboundFixture.checkAsMessage(input);
        Frame frame;
        try {
            frame = FrameCodec.decodeFrame(input);
        } catch (InvalidProtocolBufferException e) {
            return;
        }
        MessageConverterFixture.checkRoundTrip(frame);
        checkProtocol(frame);
    }

    private static void checkProtocol(Frame frame) {
        Simulation simulation = new Simulation(1);
        SimulatedAgent agent = new SimulatedAgent(simulation, "self", "[::1]:1");
        Identity peer =
                Identity.newBuilder().setId("peer").setAddress("127.0.0.1:2").build();
        simulation.probeResults.put("x", Probe.Result.REFUSED);
        agent.applyUpdate(pendingUpdates -> pendingUpdates.adoptHealth("x", Health.UP));
        for (Frame next : List.of(PEER_JOIN_FRAME, frame, frame)) {
            agent.runTask(() -> {
                agent.protocol.onFrame(peer, next, simulation.now);
                next.getGossipBatch()
                        .getMessagesList()
                        .forEach(message ->
                                agent.protocol.onGossip(message.getStatus(), peer.getAddress(), simulation.now));
            });
            simulation.runFor(50);
        }
        if (!agent.getMemberIds().contains("self")) {
            throw new AssertionError("a frame removed the agent from its own member list");
        }
    }
}
