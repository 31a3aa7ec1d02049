from .numeric import positive_root


def first_try(top, bottom):
    return positive_root(lambda x: bottom * x - top)
