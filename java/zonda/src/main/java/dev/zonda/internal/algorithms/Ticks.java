package dev.zonda.internal.algorithms;

import dev.zonda.Atomics;
import dev.zonda.Device;
import dev.zonda.IntTensor;
import dev.zonda.KernelOption;
import dev.zonda.Tensor;
import dev.zonda.internal.ElementType;
import dev.zonda.internal.Storage;
import dev.zonda.internal.tensor.Elements;
import dev.zonda.internal.tensor.Tensors;
import dev.zonda.internal.tensor.Term;

/** A bit for each of some places, with which the elements of those that are ticked are packed together. */
@SuppressWarnings("serial") // Kernels are serializable only so that the compiler can read them.
final class Ticks {
    /** The bits of so many places stay in a large cache while they are ticked in any order. */
    private static final long CACHED_PLACES = 5L << 25;
    /** With no more than one tick in so many places, an iteration takes a word of them and not a place. */
    private static final int SPARSE = 12;

    private final Device device;
    private final long places;
    /** They are read as longs, and written as ints or bytes. */
    private final IntTensor ints;

    /** Its memory belongs to the open scope. */
    private Ticks(Device device, long places) {
        this.device = device;
        this.places = places;
        ints = (IntTensor) Tensors.allocate(device, ElementType.INT, (places + Long.SIZE - 1) / Long.SIZE * 2);
    }

    /** Ticks the places whose flag is not 0. */
    static Ticks where(Device device, long places, Term flags) {
        Ticks ticks = new Ticks(device, places);
        // Each iteration has a byte, so that neighbours read near each other.
        Storage bytes = Tensors.open(ticks.ints);
        Term.forEach(device, ticks.ints.size() * Integer.BYTES, octet -> {
            long first = octet * Byte.SIZE;
            int bits = 0;
            if (first + Byte.SIZE <= places) {
                for (int bit = 0; bit < Byte.SIZE; bit++) {
                    bits |= flags.at(first + bit) != 0 ? 1 << bit : 0;
                }
            } else {
                for (int bit = 0; bit < Byte.SIZE; bit++) {
                    bits |= first + bit < places && flags.at(first + bit) != 0 ? 1 << bit : 0;
                }
            }
            bytes.setByte(octet, (byte) bits);
        });
        return ticks;
    }

    /** Ticks each place that one of some terms names. One that is outside the places is passed over. */
    static Ticks at(Device device, long places, long count, Term place) {
        Ticks ticks = new Ticks(device, places);
        IntTensor words = ticks.ints;
        Elements bits = Elements.of(words);
        long parts = (places - 1) / CACHED_PLACES + 1;
        long each = ((places - 1) / parts / Long.SIZE + 1) * Long.SIZE;
        for (long start = 0; start < places; start += each) {
            long first = start;
            long span = Math.min(each, places - start);
            // Clearing them now also brings them into the cache.
            Term.forEach(
                    device, (span + Long.SIZE - 1) / Long.SIZE * 2, word -> bits.set(first / Integer.SIZE + word, 0));
            // Where most are ticked many times, a look spares most of the atomics.
            boolean looks = places < count;
            // A launch that cannot throw need not be waited for.
            Term.forEach(device.with(KernelOption.UNCHECKED), count, index -> {
                long at = place.at(index);
                int bit = 1 << (int) at;
                if (Long.compareUnsigned(at - first, span) < 0 && !(looks && ((int) bits.get(at >> 5) & bit) != 0)) {
                    Atomics.or(words, at >> 5, bit);
                }
            });
        }
        return ticks;
    }

    /** The elements of the ticked places, in their order. */
    Tensor pick(ElementType type, Term element) {
        Monoid counting = Monoid.counting(places);
        long count = ints.size() / 2;
        Storage words = Tensors.open(ints);
        Elements through = Elements.of(Tensors.allocate(device, counting.type(), count));
        Scan.run(device, Lines.whole(count), word -> Long.bitCount(words.getLong(word)), through, counting);
        long total = count == 0 ? 0 : through.get(count - 1);
        return Tensors.create(device, type, new long[] {total}, result -> {
            Elements out = Elements.of(result);
            if (total <= places / SPARSE || device.isCpu()) {
                Term.forEach(device, count, word -> {
                    long left = words.getLong(word);
                    long first = through.get(word) - Long.bitCount(left);
                    for (int done = 0; done < Long.SIZE && left != 0; done++) {
                        out.set(first + done, element.at(word * Long.SIZE + Long.numberOfTrailingZeros(left)));
                        left &= left - 1;
                    }
                });
            } else {
                Term.forEach(device, places, place -> {
                    long fromHere = words.getLong(place / Long.SIZE) >>> place;
                    // Loads that wait for no test are under way together.
                    long target = through.get(place / Long.SIZE) - Long.bitCount(fromHere);
                    long value = element.at(place);
                    if ((fromHere & 1) != 0) {
                        out.set(target, value);
                    }
                });
            }
        });
    }
}
