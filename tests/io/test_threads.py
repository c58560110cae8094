from contextlib import ExitStack

from threadpoolctl import threadpool_info, threadpool_limits

from lasso_cli.threads import limit_blas_threads


def get_min_blas_thread_count():
    return min(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")


def test_overlapping_blas_limits_restore_the_thread_count():
    with threadpool_limits(2, user_api="blas"), ExitStack() as first, ExitStack() as second:
        original_count = get_min_blas_thread_count()
        first.enter_context(limit_blas_threads())
        second.enter_context(limit_blas_threads())
        first.close()
        assert get_min_blas_thread_count() == 1
        second.close()
        assert get_min_blas_thread_count() == original_count
