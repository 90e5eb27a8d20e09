package io.ringstream.membership;

import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** The 32-byte secret that the agents of one cluster share. Any process that has it can join the cluster. */
public final class GossipKey {
    static final int LENGTH_BYTES = 32;

    private static final SecureRandom RANDOM = new SecureRandom();

    private final byte[] bytes;

    private GossipKey(byte[] bytes) {
        this.bytes = bytes;
    }

    /**
     * Generates a key.
     *
     * @return a key from a cryptographically secure random number generator
     */
    public static GossipKey generate() {
        byte[] bytes = new byte[LENGTH_BYTES];
        RANDOM.nextBytes(bytes);
        return new GossipKey(bytes);
    }

    /**
     * Creates a key from its bytes.
     *
     * @param raw exactly 32 bytes, which are copied
     * @return the key
     * @throws IllegalArgumentException if {@code raw} has another length
     */
    public static GossipKey of(byte[] raw) {
        if (raw.length != LENGTH_BYTES) {
            throw new IllegalArgumentException(
                    "a gossip key has " + LENGTH_BYTES + " bytes, and this one has " + raw.length);
        }
        return new GossipKey(raw.clone());
    }

    /**
     * Parses the output of {@link #encode}.
     *
     * @param text the key in Base64; surrounding whitespace and a byte-order mark are ignored
     * @return the key
     * @throws IllegalArgumentException if {@code text} is not the Base64 encoding of 32 bytes
     */
    public static GossipKey parse(String text) {
        byte[] raw;
        try {
            raw = Base64.getDecoder().decode(text.replace("\uFEFF", "").strip());
        } catch (IllegalArgumentException e) {
            // The cause is omitted because its message contains a character of the key.
            throw new IllegalArgumentException("a gossip key is 44 characters of Base64, and this one is not Base64");
        }
        return of(raw);
    }

    /**
     * Returns the key's bytes.
     *
     * @return a copy of the 32 bytes
     */
    public byte[] bytes() {
        return bytes.clone();
    }

    /**
     * Encodes the key as text for {@link #parse}.
     *
     * @return 44 characters of Base64
     */
    public String encode() {
        return Base64.getEncoder().encodeToString(bytes);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof GossipKey key && MessageDigest.isEqual(bytes, key.bytes);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(bytes);
    }

    @Override
    public String toString() {
        return "GossipKey[hidden]";
    }
}
