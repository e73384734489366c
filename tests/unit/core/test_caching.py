from resource_policy.core.model.caching import remembered


def test_results_that_outweigh_their_arguments_count_against_the_budget():
    @remembered(1000, lambda _: 1, len)
    def grown(number):
        return bytes(2**20)

    for number in range(100):
        grown(number)
    assert 0 < grown.cache_info().currsize <= 8
