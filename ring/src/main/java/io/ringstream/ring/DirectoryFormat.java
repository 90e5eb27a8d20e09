package io.ringstream.ring;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Serializes and deserializes a {@link Directory}. docs/ring.md specifies the layout. */
final class DirectoryFormat {
    /** The ASCII bytes of "RSD1". */
    private static final int MAGIC = 0x52534431;

    private static final String ERROR_PREFIX = "Invalid serialized directory: ";

    private DirectoryFormat() {}

    static byte[] write(List<Node> nodes, int[] owners) {
        int nodeBytes = nodes.stream()
                .mapToInt(node ->
                        10 + node.id().getBytes(UTF_8).length + node.zone().getBytes(UTF_8).length)
                .sum();
        ByteBuffer output = ByteBuffer.allocate(6 + nodeBytes + Short.BYTES * owners.length + Long.BYTES);
        output.putInt(MAGIC).putShort((short) nodes.size());
        for (Node node : nodes) {
            writeString(output, node.id());
            output.putShort((short) node.weight());
            writeString(output, node.zone());
        }
        for (int owner : owners) {
            output.putShort((short) owner);
        }
        return output.putLong(computeChecksum(output.array())).array();
    }

    static Directory read(byte[] bytes) {
        ByteBuffer input = ByteBuffer.wrap(bytes);
        checkFormat(
                bytes.length >= Integer.BYTES + Long.BYTES && input.getInt() == MAGIC, "the RSD1 header is missing");
        checkFormat(
                input.getLong(bytes.length - Long.BYTES) == computeChecksum(bytes),
                "checksum mismatch; the bytes are corrupt or truncated");
        try {
            List<Node> nodes = new ArrayList<>();
            for (int remainingNodes = input.getShort(); remainingNodes > 0; remainingNodes--) {
                nodes.add(new Node(readString(input), input.getShort(), readString(input)));
            }
            int[] owners = new int[Directory.SLOT_COUNT];
            Arrays.setAll(owners, slot -> Short.toUnsignedInt(input.getShort()));
            checkFormat(
                    Arrays.stream(owners).allMatch(owner -> owner < nodes.size()),
                    "a slot's node index is out of range");
            checkFormat(input.remaining() == Long.BYTES, "the slot table has the wrong length");
            return new Directory(NodeValidator.validateAndCopy(nodes), owners);
        } catch (BufferUnderflowException e) {
            throw new IllegalArgumentException(ERROR_PREFIX + "unexpected end of input", e);
        }
    }

    private static long computeChecksum(byte[] bytes) {
        return KeyHash.of(Arrays.copyOf(bytes, bytes.length - Long.BYTES));
    }

    private static void writeString(ByteBuffer output, String text) {
        byte[] bytes = text.getBytes(UTF_8);
        output.putInt(bytes.length).put(bytes);
    }

    private static String readString(ByteBuffer input) {
        int length = input.getInt();
        checkFormat(length >= 0 && length <= input.remaining(), "the length of a node id or zone is out of range");
        byte[] bytes = new byte[length];
        input.get(bytes);
        return new String(bytes, UTF_8);
    }

    private static void checkFormat(boolean condition, String message) {
        if (!condition) {
            throw new IllegalArgumentException(ERROR_PREFIX + message);
        }
    }
}
