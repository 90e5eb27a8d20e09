package io.ringstream.ring;

/** A placement in which a key's node depends only on the key's {@link KeyHash}. */
public interface HashedPlacement extends Placement {
    /**
     * Returns the node that owns a hash.
     *
     * @param hash a {@link KeyHash}, interpreted as an unsigned 64-bit position on the ring
     * @return the node of every key with that hash
     */
    Node nodeAt(long hash);

    @Override
    default Node nodeFor(String key) {
        return nodeAt(KeyHash.of(key));
    }

    @Override
    default Node nodeFor(byte[] key) {
        return nodeAt(KeyHash.of(key));
    }

    @Override
    default Node nodeFor(long key) {
        return nodeAt(KeyHash.of(key));
    }
}
