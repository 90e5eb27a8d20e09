package io.ringstream.internal.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/**
 * Puts a node's keys into one hash slot of a Redis Cluster, by turning {@code ringstream:<cluster>:<name>} into
 * {@code ringstream:<cluster>:{<tag>}:<name>}. A cluster's name has no colon or brace, so the tag precedes all text from users.
 */
public final class KeyTag {
    private final byte[] segment;

    /**
     * Creates the mapping for one node.
     *
     * @param tag the text between the braces
     */
    public KeyTag(String tag) {
        this.segment = ("{" + tag + "}:").getBytes(UTF_8);
    }

    /**
     * Maps a key that a server has returned to the name that the protocol uses.
     *
     * @param key a key of a cluster, with or without a tag
     * @return the key without a tag
     */
    public static String removeFrom(String key) {
        int prefixLength = key.indexOf(':', key.indexOf(':') + 1) + 1;
        return key.startsWith("{", prefixLength)
                ? key.substring(0, prefixLength) + key.substring(key.indexOf(':', prefixLength) + 1)
                : key;
    }

    /**
     * Maps a key to its name on the server.
     *
     * @param key a key of a cluster
     * @return the key with the tag
     */
    public String addTo(String key) {
        return new String(addTo(key.getBytes(UTF_8)), UTF_8);
    }

    byte[] addTo(byte[] key) {
        int prefixLength = 0;
        for (int colonCount = 0; colonCount < 2; prefixLength++) {
            colonCount += key[prefixLength] == ':' ? 1 : 0;
        }
        byte[] tagged = Arrays.copyOf(key, key.length + segment.length);
        System.arraycopy(segment, 0, tagged, prefixLength, segment.length);
        System.arraycopy(key, prefixLength, tagged, prefixLength + segment.length, key.length - prefixLength);
        return tagged;
    }
}
