package io.ringstream.ring;

import java.util.List;

/**
 * Selects the node at index {@code key mod nodeCount} for an integer key or its decimal representation. Any other key
 * is hashed first.
 */
class ModuloPlacement implements Placement {
    /** The result of {@link #parseDecimal} for text that is not an integer within ±{@code Long.MAX_VALUE}. */
    private static final long NOT_NUMERIC = Long.MIN_VALUE;

    private final List<Node> nodes;

    ModuloPlacement(List<Node> nodes) {
        this.nodes = NodeValidator.validateAndCopy(nodes);
    }

    @Override
    public Node nodeFor(long key) {
        return nodes.get(Math.floorMod(key, nodes.size()));
    }

    @Override
    public Node nodeFor(String key) {
        long number = parseDecimal(key, key.length(), String::charAt);
        return nodeFor(number == NOT_NUMERIC ? KeyHash.of(key) : number);
    }

    @Override
    public Node nodeFor(byte[] key) {
        long number = parseDecimal(key, key.length, (bytes, index) -> bytes[index]);
        return nodeFor(number == NOT_NUMERIC ? KeyHash.of(key) : number);
    }

    private interface CharAccessor<T> {
        int getChar(T text, int index);
    }

    /** Parses without allocation: {@code Long.parseLong} would create an exception for every non-numeric key. */
    private static <T> long parseDecimal(T text, int length, CharAccessor<T> accessor) {
        int start = length > 0 && accessor.getChar(text, 0) == '-' ? 1 : 0;
        long number = 0;
        for (int i = start; i < length; i++) {
            int digit = accessor.getChar(text, i) - '0';
            if (digit < 0 || digit > 9 || number > (Long.MAX_VALUE - digit) / 10) {
                return NOT_NUMERIC;
            }
            number = number * 10 + digit;
        }
        return start == length ? NOT_NUMERIC : start == 0 ? number : -number;
    }

    @Override
    public List<Node> nodes() {
        return nodes;
    }

    @Override
    public Placement withNodes(List<Node> nodes) {
        return new ModuloPlacement(nodes);
    }
}
