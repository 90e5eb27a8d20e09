package io.ringstream.internal.telemetry;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Converts a tracer's propagation headers to and from their stored format, which is a URL-encoded form. */
final class TraceContextCodec {
    /** Twice the size limit of W3C baggage. */
    static final int MAX_BYTES = 16 << 10;

    private TraceContextCodec() {}

    /** Returns null if there is no header. A header that does not fit is omitted, because tracing must not fail a publish. */
    static byte @Nullable [] encode(Map<String, String> headers) {
        var form = new StringJoiner("&");
        headers.forEach((name, value) -> {
            String pair = URLEncoder.encode(name, UTF_8) + "=" + URLEncoder.encode(value, UTF_8);
            if (form.length() + pair.length() < MAX_BYTES) {
                form.add(pair);
            }
        });
        return form.length() == 0 ? null : form.toString().getBytes(UTF_8);
    }

    static Map<String, String> decode(byte @Nullable [] form) {
        Map<String, String> headers = new LinkedHashMap<>();
        if (form != null) {
            for (String pair : new String(form, UTF_8).split("&", -1)) {
                int separatorIndex = pair.indexOf('=');
                headers.put(
                        URLDecoder.decode(pair.substring(0, separatorIndex), UTF_8),
                        URLDecoder.decode(pair.substring(separatorIndex + 1), UTF_8));
            }
        }
        return headers;
    }
}
