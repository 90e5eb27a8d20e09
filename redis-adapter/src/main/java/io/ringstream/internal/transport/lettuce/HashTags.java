package io.ringstream.internal.transport.lettuce;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.codec.CRC16;
import io.ringstream.internal.transport.KeyTag;
import io.ringstream.internal.transport.SlotMap;
import java.util.Arrays;

/**
 * The hash tag of each slot: the lowest number whose base 36 digits hash to it. On a Redis Cluster it is part of every key's name,
 * and so of the stored format.
 */
final class HashTags {
    private static final int[] NUMBERS_BY_SLOT = findLowestNumbers();

    private HashTags() {}

    static KeyTag getKeyTag(int slot) {
        return new KeyTag(Integer.toString(NUMBERS_BY_SLOT[slot], Character.MAX_RADIX));
    }

    private static int[] findLowestNumbers() {
        int[] numbers = new int[SlotMap.SLOT_COUNT];
        Arrays.fill(numbers, -1);
        int missingCount = numbers.length;
        for (int number = 0; missingCount > 0; number++) {
            int slot = CRC16.crc16(Integer.toString(number, Character.MAX_RADIX).getBytes(UTF_8)) % SlotMap.SLOT_COUNT;
            if (numbers[slot] < 0) {
                numbers[slot] = number;
                missingCount--;
            }
        }
        return numbers;
    }
}
