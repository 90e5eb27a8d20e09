package io.ringstream.internal.transport.lettuce;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.lettuce.core.cluster.SlotHash;
import io.ringstream.internal.transport.KeyTag;
import io.ringstream.internal.transport.SlotMap;
import org.junit.jupiter.api.Test;

class HashTagsTest {
    private static final String KEY = "ringstream:shop:s:{orders}:1:2:meta";

    @Test
    void everySlotHasATagThatDecidesTheSlotOfAKey() {
        for (int slot = 0; slot < SlotMap.SLOT_COUNT; slot++) {
            String taggedKey = HashTags.getKeyTag(slot).addTo(KEY);
            assertEquals(slot, SlotHash.getSlot(taggedKey));
            assertEquals(KEY, KeyTag.removeFrom(taggedKey));
        }
        assertEquals(KEY, KeyTag.removeFrom(KEY));
    }

    @Test
    void tagsArePartOfTheStoredFormat() {
        assertEquals("ringstream:shop:{bxv}:node", HashTags.getKeyTag(10_922).addTo("ringstream:shop:node"));
    }
}
