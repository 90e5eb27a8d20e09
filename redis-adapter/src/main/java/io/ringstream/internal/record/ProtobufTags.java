package io.ringstream.internal.record;

/** The tags of {@code Batch} and {@code Record} in storage.proto. A tag is {@code fieldNumber << 3 | wireType}. */
final class ProtobufTags {
    // The fields of Batch.
    static final byte PRODUCER_ID = 1 << 3 | 1;
    static final byte SEQUENCE = 2 << 3;
    static final byte RECORD_COUNT = 3 << 3;
    static final byte RECORD = 4 << 3 | 2;

    // The fields of Record.
    static final byte KEY = 1 << 3 | 2;
    static final byte NAME = 2 << 3 | 2;
    static final byte VALUE = 3 << 3 | 2;
    static final byte TRACE_CONTEXT = 4 << 3 | 2;

    private ProtobufTags() {}
}
