/* Included before all else, so that every atomic operation of the runtime asks for its order. */
#ifndef ORDERING_ORDERS_H
#define ORDERING_ORDERS_H

enum {
	ORDER_RELAXED = __ATOMIC_RELAXED,
	ORDER_ACQUIRE = __ATOMIC_ACQUIRE,
	ORDER_RELEASE = __ATOMIC_RELEASE,
	ORDER_SEQ_CST = __ATOMIC_SEQ_CST,
};

/* May let other CPUs run first. It gives `order`, unless that line is the weakened one. */
int order_at(const char *file, int line, int order);

#undef __ATOMIC_RELAXED
#undef __ATOMIC_ACQUIRE
#undef __ATOMIC_RELEASE
#undef __ATOMIC_SEQ_CST
#define __ATOMIC_RELAXED order_at(__FILE__, __LINE__, ORDER_RELAXED)
#define __ATOMIC_ACQUIRE order_at(__FILE__, __LINE__, ORDER_ACQUIRE)
#define __ATOMIC_RELEASE order_at(__FILE__, __LINE__, ORDER_RELEASE)
#define __ATOMIC_SEQ_CST order_at(__FILE__, __LINE__, ORDER_SEQ_CST)

/* ThreadSanitizer does not see the stores of one that the compiler expands. */
#define __builtin_memset fill_visibly
void *fill_visibly(void *to, int byte, __SIZE_TYPE__ length);

#endif
