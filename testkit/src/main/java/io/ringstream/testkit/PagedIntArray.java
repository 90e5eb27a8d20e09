package io.ringstream.testkit;

import java.util.ArrayList;
import java.util.List;

/** An unbounded int array whose elements default to 0. It allocates pages on demand, so growth copies no elements. */
final class PagedIntArray {
    private static final int PAGE_SIZE = 4096;
    private static final int[] EMPTY_PAGE = new int[0];

    private final List<int[]> pages = new ArrayList<>();

    int get(int index) {
        int[] page = index / PAGE_SIZE < pages.size() ? pages.get(index / PAGE_SIZE) : EMPTY_PAGE;
        return page.length == 0 ? 0 : page[index % PAGE_SIZE];
    }

    void set(int index, int value) {
        while (pages.size() <= index / PAGE_SIZE) {
            pages.add(EMPTY_PAGE);
        }
        if (pages.get(index / PAGE_SIZE).length == 0) {
            pages.set(index / PAGE_SIZE, new int[PAGE_SIZE]);
        }
        pages.get(index / PAGE_SIZE)[index % PAGE_SIZE] = value;
    }
}
