package io.ringstream.membership;

import com.google.protobuf.TextFormat;
import io.ringstream.proto.Gossip.Frame;
import java.util.List;
import java.util.stream.Stream;

/** Frames in protobuf text format. */
public final class SampleFrames {
    private static final String PEER = "{id: 'peer' address: '127.0.0.1:2'}";
    private static final String SELF = "{id: 'self' address: '[::1]:1'}";

    private SampleFrames() {}

    public static Frame parse(String text) {
        try {
            return TextFormat.parse(text, Frame.class);
        } catch (TextFormat.ParseException e) {
            throw new IllegalArgumentException(e);
        }
    }

    /** Returns at least one frame of each type. */
    static List<Frame> createValidFrames() {
        return Stream.of(
                        "ping {kind: DIRECT correlation_id: 'c' from " + PEER + " to " + SELF + "}",
                        "ping {kind: INDIRECT correlation_id: 'c' from " + PEER + " to " + SELF + "}",
                        "ping {kind: ACK_GONE correlation_id: 'c' from " + SELF + " to " + PEER + " issuer " + PEER
                                + "}",
                        "gossip_batch {messages {origin: 'peer' sequence: 1 status {id: 'self' state: SUSPECT}}}",
                        "state_update {members {status {id: 'new' state: ALIVE metadata_version: 1}"
                                + " metadata {address: 'host:3' entries {key: 'k' value: 'v'}}}}",
                        "state_update {members {status {id: 'peer' state: LEFT}} announcement {version: 1 value: 'v'}}",
                        "sync {members {id: 'peer' state: DEAD} endpoints {endpoint: 'x' version: 1 flap_count: 2}"
                                + " reply_requested: true}",
                        "digest: 1",
                        "probe_request {endpoint: 'x' round: 1}",
                        "probe_response {endpoint: 'x' round: 4 outcome: REACHED}")
                .map(SampleFrames::parse)
                .toList();
    }
}
