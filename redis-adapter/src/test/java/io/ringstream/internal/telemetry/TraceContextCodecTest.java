package io.ringstream.internal.telemetry;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import java.util.Map;
import org.junit.jupiter.api.Test;

class TraceContextCodecTest {
    @Test
    void headersSurviveRoundTrip() {
        var headers = Map.of("traceparent", "00-ab-cd-01", "baggage", "a=1&b=2, c=100% é+\n", "empty", "");

        assertEquals(headers, TraceContextCodec.decode(TraceContextCodec.encode(headers)));
    }

    @Test
    void emptyHeadersEncodeAsNull() {
        assertNull(TraceContextCodec.encode(Map.of()));
        assertEquals(Map.of(), TraceContextCodec.decode(null));
    }

    @Test
    void onlyOversizedHeaderIsOmitted() {
        var headers = Map.of("traceparent", "00-ab-cd-01", "baggage", "x".repeat(TraceContextCodec.MAX_BYTES));

        assertEquals(Map.of("traceparent", "00-ab-cd-01"), TraceContextCodec.decode(TraceContextCodec.encode(headers)));
    }
}
