package io.ringstream.membership;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.HexFormat;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Pins the encoding of every field and enum value of a frame, on which gossip with released agents depends. */
class WireFormatTest {
    @ParameterizedTest
    @MethodSource("provideReleasedEncodings")
    void frameEncodingMatchesRelease(String frameText, String expectedHex) {
        assertEquals(
                expectedHex,
                HexFormat.of().formatHex(SampleFrames.parse(frameText).toByteArray()));
    }

    static Stream<Arguments> provideReleasedEncodings() {
        return Stream.of(
                Arguments.of(
                        "ping {kind: DIRECT correlation_id: 'c' from {id: 'a' address: 'a:1'}"
                                + " to {id: 'b' address: 'b:2'}}",
                        "0a1908011201631a080a01611203613a3122080a01621203623a32"),
                Arguments.of("ping {kind: INDIRECT issuer {id: 'c'}}", "0a0708022a030a0163"),
                Arguments.of("ping {kind: ACK}", "0a020803"),
                Arguments.of("ping {kind: ACK_GONE}", "0a020804"),
                Arguments.of(
                        "gossip_batch {messages {origin: 'a' sequence: 2 status {id: 'b'"
                                + " incarnation: 3 state: SUSPECT metadata_version: 4}}}",
                        "12120a100a016110021a090a0162100318022004"),
                Arguments.of(
                        "state_update {members {status {state: ALIVE} metadata {address: 'a:1'"
                                + " entries {key: 'k' value: 'v'}}}}",
                        "1a150a130a021801120d0a03613a3112060a016b120176"),
                Arguments.of(
                        "state_update {endpoints {endpoint: 'x' version: 1 flap_count: 2}"
                                + " announcement {version: 3 value: 'v'}}",
                        "1a1012070a0178100118021a050803120176"),
                Arguments.of(
                        "sync {members {state: DEAD} members {state: LEFT} endpoints {version: 2}"
                                + " announcement_version: 3 reply_requested: true}",
                        "22100a0218030a0218041202100218032001"),
                Arguments.of("probe_request {endpoint: 'x' round: 2}", "2a050a01781002"),
                Arguments.of("probe_response {endpoint: 'x' round: 2 outcome: PROBING}", "32070a017810021801"),
                Arguments.of("probe_response {outcome: REACHED}", "32021802"),
                Arguments.of("probe_response {outcome: REFUSED}", "32021803"),
                Arguments.of("probe_response {outcome: FAILED}", "32021804"),
                Arguments.of("digest: 258", "390201000000000000"));
    }
}
