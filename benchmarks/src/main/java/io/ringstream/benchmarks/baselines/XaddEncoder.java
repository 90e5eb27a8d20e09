package io.ringstream.benchmarks.baselines;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.cli.bench.Workload;
import java.util.stream.IntStream;

/** Encodes a workload's records as XADD field-value arguments. Field names are encoded once. */
final class XaddEncoder {
    private static final byte[] KEY_FIELD = encodeUtf8(Shard.KEY_FIELD);

    private final Workload workload;
    private final byte[][] fieldNames;

    XaddEncoder(Workload workload) {
        this.workload = workload;
        this.fieldNames = IntStream.range(0, workload.getFieldCount())
                .mapToObj(fieldIndex -> encodeUtf8(workload.getFieldName(fieldIndex)))
                .toArray(byte[][]::new);
    }

    static byte[] encodeUtf8(Object text) {
        return text.toString().getBytes(UTF_8);
    }

    /** Returns {@code reservedCount} null elements for the caller to set, then the key field, then the value fields. */
    byte[][] encodeFields(int recordIndex, int reservedCount) {
        byte[][] arguments = new byte[reservedCount + 2 + 2 * fieldNames.length][];
        int position = reservedCount;
        arguments[position++] = KEY_FIELD;
        arguments[position++] = workload.getKey(recordIndex);
        byte[] value = workload.createValue(recordIndex);
        for (byte[] fieldName : fieldNames) {
            arguments[position++] = fieldName;
            arguments[position++] = value;
        }
        return arguments;
    }
}
