package io.ringstream.ring;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;

/** The hash function for keys: 64-bit XXH3 with seed 0. Stored data depends on its output, so it never changes. */
public final class KeyHash {
    private static final Hasher64 XXH3 = Hashing.xxh3_64();

    private KeyHash() {}

    /**
     * Hashes a binary key.
     *
     * @param key the key
     * @return the hash of all bytes of {@code key}
     */
    public static long of(byte[] key) {
        return of(key, key.length);
    }

    /** Returns the hash of the first {@code length} elements of {@code bytes}. */
    static long of(byte[] bytes, int length) {
        return length > 8 && length <= 32
                ? ShortInputXxh3.hash9To32Bytes(bytes, length)
                : XXH3.hashBytesToLong(bytes, 0, length);
    }

    /**
     * Hashes a string key without allocating its UTF-8 encoding.
     *
     * @param key the key
     * @return the hash of {@code key.getBytes(UTF_8)}
     */
    public static long of(String key) {
        return Utf8Xxh3.hashString(key);
    }

    /**
     * Hashes a numeric key.
     *
     * @param key the key
     * @return the hash of the eight bytes of {@code key} in little-endian order
     */
    public static long of(long key) {
        return XXH3.hashLongToLong(key);
    }

    /** Returns the hash of 16 bytes: {@code first} and then {@code second}, each in little-endian order. */
    static long hashPair(long first, long second) {
        return XXH3.hashLongLongToLong(first, second);
    }

    /**
     * Maps a hash uniformly to a partition, using its upper 32 bits.
     *
     * @param hash the hash of a key
     * @param partitionCount the number of partitions
     * @return a partition index from 0 to {@code partitionCount - 1}
     * @throws IllegalArgumentException if {@code partitionCount} is less than 1
     */
    public static int partition(long hash, int partitionCount) {
        if (partitionCount < 1) {
            throw new IllegalArgumentException("partitionCount must be at least 1, not " + partitionCount);
        }
        return (int) (((hash >>> 32) * partitionCount) >>> 32);
    }
}
