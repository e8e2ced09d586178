"""Which item of a shown list will be clicked?"""
